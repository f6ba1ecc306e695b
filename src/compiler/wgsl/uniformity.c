/* Uniformity analysis: barriers, derivatives and subgroup operations need all the invocations that
 * they involve to reach them together. It runs once for each of those kinds that the module has,
 * from the leaves of the call graph up. `control` is the node of the control flow at a point. */
#include "base/text.h"
#include "compiler/wgsl/check.h"
#include "compiler/wgsl/dependence.h"
#include "compiler/wgsl/interface.h"

enum { SEVERITY_COUNT = WEFT_SEVERITY_INFO + 1 };

/* A function's inputs are the control flow at its call, then two for each parameter: its value,
 * and what it points to if it is a pointer into a caller's variable. */
enum { CALLER_CONTROL = 1, FIRST_PARAMETER };

/* A node that must be uniform for the sake of a builtin. */
struct requirement {
    wgsl_node node;
    const struct wgsl_expr *cause;
    bool of_argument;
    const struct wgsl_expr *through; /* the call that leads to the cause, if it is not here */
};

struct summary {
    struct wgsl_dependence result;
    struct wgsl_dependence *contents; /* of each parameter, after the call */
    struct wgsl_dependence required[SEVERITY_COUNT];
    struct requirement examples[SEVERITY_COUNT];
};

struct analysis {
    struct wgsl_checker *c;
    enum wgsl_collective kind;
    struct summary **summaries; /* by the index of a global */
    struct wgsl_graph graph;
    const struct wgsl_decl *function;
    wgsl_node *values; /* of each `let` and parameter; of a pointer, which place it denotes */
    wgsl_node result, *final_contents;
    LIST(struct requirement) requirements;
    struct wgsl_join *breaks, *continues;
};

static wgsl_node evaluate(struct analysis *a, wgsl_node control, const struct wgsl_expr *e);
static wgsl_node walk(struct analysis *a, wgsl_node control, const struct wgsl_statement *s);

static wgsl_node varying(struct analysis *a, struct span span, const char *reason) {
    struct wgsl_origin *origin = ARENA_NEW(a->c->job->arena, struct wgsl_origin);
    *origin = (struct wgsl_origin){span, reason};
    return wgsl_varying(&a->graph, origin);
}

static bool is_local_pointer(const struct wgsl_type *type) {
    return type->kind == TYPE_POINTER && type->variant == SPACE_FUNCTION;
}

static bool is_tracked(const struct wgsl_decl *root) {
    return root->space == SPACE_FUNCTION || is_local_pointer(root->type);
}

/* No type holds itself, so a part of a variable that has the variable's type is all of it. */
static bool is_whole(const struct wgsl_type *part, const struct wgsl_decl *root) {
    return part == (root->kind == DECL_VAR ? root->type : root->type->element);
}

static wgsl_node content_of(const struct analysis *a, const struct wgsl_decl *root) {
    return a->graph.variables[root->index].content;
}

/* What is read from the place that a reference denotes. */
static wgsl_node load(struct analysis *a, wgsl_node place, const struct wgsl_expr *e) {
    if (is_tracked(e->root))
        return wgsl_both(&a->graph, place, content_of(a, e->root));
    if (e->access & ACCESS_WRITE)
        return varying(a, e->span, "is in a variable that invocations can write");
    return place;
}

static wgsl_node value_of(struct analysis *a, wgsl_node control, const struct wgsl_expr *e) {
    wgsl_node node = evaluate(a, control, e);
    return e->reference ? load(a, node, e) : node;
}

static void require(struct analysis *a, struct requirement requirement) {
    LIST_PUSH(a->c->job->arena, &a->requirements, requirement);
}

static bool result_varies(const struct analysis *a, const struct wgsl_expr *call) {
    unsigned flags = call->builtin->flags;
    if (flags & BUILTIN_SUBGROUP)
        return !(flags & BUILTIN_AGREES) || a->kind != COLLECTIVE_SUBGROUP;
    if (flags & BUILTIN_TEXTURE && flags & BUILTIN_READS)
        return call->args[0]->type->access == ACCESS_READ_WRITE;
    return flags & BUILTIN_DERIVATIVE || (flags & BUILTIN_READS && !(flags & BUILTIN_BARRIER));
}

static wgsl_node evaluate_builtin(struct analysis *a, wgsl_node control,
                                  const struct wgsl_expr *e) {
    wgsl_node result = control, last = 0;
    for (uint32_t i = 0; i < e->count; i++) {
        last = value_of(a, control, e->args[i]);
        result = wgsl_both(&a->graph, result, last);
    }
    if (wgsl_collective_of(e->builtin) == a->kind && e->severity) {
        require(a, (struct requirement){control, e});
        if (e->builtin->flags & BUILTIN_UNIFORM_LAST)
            require(a, (struct requirement){last, e, true});
    }
    if (result_varies(a, e))
        return varying(a, e->span, "can give each invocation its own result");
    return result;
}

/* A callee's dependence, in terms of the caller's nodes for its inputs. */
static wgsl_node substitute(struct analysis *a, const struct wgsl_dependence *dependence,
                            const wgsl_node *inputs) {
    wgsl_node node = wgsl_varying(&a->graph, dependence->origin);
    LIST_FOR (i, &dependence->inputs)
        wgsl_add_edge(&a->graph, node, inputs[dependence->inputs.items[i]]);
    wgsl_spend(a->c->job, a->function->span, dependence->inputs.count);
    return node;
}

static wgsl_node evaluate_call(struct analysis *a, wgsl_node control, const struct wgsl_expr *e) {
    struct wgsl_graph *g = &a->graph;
    const struct summary *callee = a->summaries[e->decl->index];
    wgsl_node *inputs = ARENA_ARRAY(g->job->arena, wgsl_node, FIRST_PARAMETER + 2 * e->count);
    inputs[CALLER_CONTROL] = control;
    for (uint32_t i = 0; i < e->count; i++)
        inputs[FIRST_PARAMETER + 2 * i] = value_of(a, control, e->args[i]);
    for (uint32_t i = 0; i < e->count; i++)
        if (is_local_pointer(e->args[i]->type))
            inputs[FIRST_PARAMETER + 2 * i + 1] = content_of(a, e->args[i]->root);
    for (unsigned severity = 0; severity < SEVERITY_COUNT; severity++) {
        struct requirement requirement = callee->examples[severity];
        if (!requirement.cause)
            continue;
        requirement.node = substitute(a, &callee->required[severity], inputs);
        requirement.through = e;
        require(a, requirement);
    }
    for (uint32_t i = 0; i < e->count; i++) {
        const struct wgsl_expr *pointer = e->args[i];
        if (!is_local_pointer(pointer->type))
            continue;
        /* The specification counts the call as an assignment, even if the callee only reads. */
        wgsl_node content = wgsl_new_node(g);
        wgsl_add_edge(g, content, control);
        wgsl_add_edge(g, content, substitute(a, &callee->contents[i], inputs));
        if (!is_whole(pointer->type->element, pointer->root))
            wgsl_add_edge(g, content, content_of(a, pointer->root));
        wgsl_assign(g, pointer->root->index, content);
    }
    return wgsl_both(g, control, substitute(a, &callee->result, inputs));
}

static wgsl_node evaluate_chain(struct analysis *a, wgsl_node control,
                                const struct wgsl_expr *last) {
    const struct wgsl_expr *e = wgsl_chain_start(last);
    for (wgsl_node node = value_of(a, control, e->args[0]);; e = e->outer) {
        if (wgsl_short_circuits(e)) {
            struct wgsl_join after = {.mark = a->graph.history.count};
            wgsl_arrive(&a->graph, &after);
            node = value_of(a, node, e->args[1]);
            wgsl_arrive(&a->graph, &after);
            wgsl_depart(&a->graph, &after);
        } else {
            node = wgsl_both(&a->graph, node, value_of(a, control, e->args[1]));
        }
        if (e == last)
            return node;
    }
}

/* Of a reference, this is the place and not what it holds. */
static wgsl_node evaluate(struct analysis *a, wgsl_node control, const struct wgsl_expr *e) {
    if (e->phase != PHASE_RUNTIME)
        return control;
    switch (e->kind) {
    case EXPR_NAME:
        return e->reference ? control : wgsl_both(&a->graph, control, a->values[e->decl->index]);
    case EXPR_BINARY:
        return evaluate_chain(a, control, e);
    case EXPR_BUILTIN:
        return evaluate_builtin(a, control, e);
    case EXPR_CALL:
        return evaluate_call(a, control, e);
    default:
        break;
    }
    bool of_place = e->reference || e->kind == EXPR_ADDRESS;
    wgsl_node node = (of_place ? evaluate : value_of)(a, control, e->args[0]);
    for (uint32_t i = 1; i < e->count; i++)
        node = wgsl_both(&a->graph, node, value_of(a, control, e->args[i]));
    return node;
}

static void walk_declaration(struct analysis *a, wgsl_node control, const struct wgsl_decl *decl) {
    wgsl_node value = decl->initializer ? value_of(a, control, decl->initializer) : control;
    if (decl->kind == DECL_VAR)
        wgsl_assign(&a->graph, decl->index, value);
    else if (decl->kind == DECL_LET)
        a->values[decl->index] = value;
}

static void walk_assignment(struct analysis *a, wgsl_node control, const struct wgsl_statement *s) {
    struct wgsl_graph *g = &a->graph;
    const struct wgsl_expr *target = s->target;
    wgsl_node content = evaluate(a, control, target);
    if (s->kind != STATEMENT_ASSIGN)
        content = load(a, content, target);
    const struct wgsl_expr *operand = s->kind == STATEMENT_ASSIGN ? s->expr : s->expr->args[1];
    content = wgsl_both(g, content, value_of(a, control, operand));
    if (!is_tracked(target->root))
        return;
    if (!is_whole(target->type, target->root))
        content = wgsl_both(g, content, content_of(a, target->root));
    wgsl_assign(g, target->root->index, content);
}

/* Walks one of several alternatives, and leaves the variables as they were before it. */
static wgsl_node walk_branch(struct analysis *a, wgsl_node control,
                             const struct wgsl_statement *body, struct wgsl_join *after) {
    uint32_t mark = a->graph.history.count;
    control = walk(a, control, body);
    if (body->behaviour & GOES_NEXT)
        wgsl_arrive(&a->graph, after);
    wgsl_rewind(&a->graph, mark);
    return control;
}

/* Invocations come together again after the clauses that can only fall through. */
static wgsl_node walk_if(struct analysis *a, wgsl_node control, const struct wgsl_statement *s) {
    struct wgsl_join after = {.mark = a->graph.history.count};
    wgsl_node condition = control, ends = 0;
    for (const struct wgsl_statement *clause = s->body; clause; clause = clause->next) {
        if (clause->expr)
            condition = value_of(a, condition, clause->expr);
        ends = wgsl_both(&a->graph, ends, walk_branch(a, condition, clause->body, &after));
        if (clause->body->behaviour != GOES_NEXT)
            control = ends;
        if (clause->expr && !clause->next)
            wgsl_arrive(&a->graph, &after);
    }
    wgsl_depart(&a->graph, &after);
    return control;
}

static wgsl_node walk_switch(struct analysis *a, wgsl_node control,
                             const struct wgsl_statement *s) {
    wgsl_node selector = value_of(a, control, s->expr), ends = 0;
    struct wgsl_join after = {.mark = a->graph.history.count}, *outer = a->breaks;
    a->breaks = &after;
    for (const struct wgsl_statement *clause = s->body->body; clause; clause = clause->next)
        ends = wgsl_both(&a->graph, ends, walk_branch(a, selector, clause->body, &after));
    a->breaks = outer;
    wgsl_depart(&a->graph, &after);
    return s->behaviour == GOES_NEXT ? control : ends;
}

/* Gives each variable that the loop may write a node for the start of an iteration. The nodes are
 * consecutive, in the order of the history. */
static void open_iteration(struct analysis *a, const struct wgsl_statement *loop) {
    struct wgsl_graph *g = &a->graph;
    wgsl_node first = g->nodes.count;
    wgsl_spend(g->job, loop->span, loop->end_write - loop->first_write);
    for (uint32_t i = loop->first_write; i < loop->end_write; i++) {
        const struct wgsl_decl *root = a->function->function->writes.items[i];
        if (!is_tracked(root) || content_of(a, root) >= first)
            continue;
        wgsl_node start = wgsl_new_node(g);
        wgsl_add_edge(g, start, content_of(a, root));
        wgsl_assign(g, root->index, start);
    }
}

static wgsl_node walk_break_if(struct analysis *a, wgsl_node control, const struct wgsl_expr *e) {
    control = value_of(a, control, e);
    wgsl_arrive(&a->graph, a->breaks);
    return control;
}

static wgsl_node walk_loop(struct analysis *a, wgsl_node control, const struct wgsl_statement *s) {
    struct wgsl_graph *g = &a->graph;
    if (s->init)
        walk(a, control, s->init);
    wgsl_node start = wgsl_new_node(g);
    uint32_t first_change = g->history.count;
    wgsl_add_edge(g, start, control);
    open_iteration(a, s);
    struct wgsl_join breaks = {.mark = g->history.count}, continues = breaks;
    struct wgsl_join *outer_breaks = a->breaks, *outer_continues = a->continues;
    a->breaks = &breaks;
    a->continues = &continues;
    wgsl_node end = s->expr ? walk_break_if(a, start, s->expr) : start;
    end = walk_branch(a, end, s->body, &continues);
    if (continues.arrivals) {
        wgsl_depart(g, &continues);
        end = s->continuing ? walk(a, end, s->continuing) : end;
        wgsl_add_edge(g, start, end);
        for (uint32_t i = first_change; i < breaks.mark; i++)
            wgsl_add_edge(g, start + 1 + i - first_change,
                          g->variables[g->history.items[i].variable].content);
    }
    wgsl_depart(g, &breaks);
    a->breaks = outer_breaks;
    a->continues = outer_continues;
    return s->behaviour & GOES_RETURN ? end : control;
}

static void leave_function(struct analysis *a) {
    const struct wgsl_decls *parameters = &a->function->parts;
    wgsl_spend(a->c->job, a->function->span, parameters->count);
    LIST_FOR (i, parameters)
        wgsl_add_edge(&a->graph, a->final_contents[i], content_of(a, parameters->items[i]));
}

/* Gives the control flow after the statement. */
static wgsl_node walk(struct analysis *a, wgsl_node control, const struct wgsl_statement *s) {
    switch (s->kind) {
    case STATEMENT_BLOCK:
        for (s = s->body; s; s = s->behaviour & GOES_NEXT ? s->next : NULL)
            control = walk(a, control, s);
        return control;
    case STATEMENT_IF:
        return walk_if(a, control, s);
    case STATEMENT_SWITCH:
        return walk_switch(a, control, s);
    case STATEMENT_LOOP:
    case STATEMENT_FOR:
        return walk_loop(a, control, s);
    case STATEMENT_BREAK_IF:
        return walk_break_if(a, control, s->expr);
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        wgsl_arrive(&a->graph, s->kind == STATEMENT_BREAK ? a->breaks : a->continues);
        return control;
    case STATEMENT_RETURN:
        wgsl_add_edge(&a->graph, a->result, s->expr ? value_of(a, control, s->expr) : 0);
        leave_function(a);
        return control;
    case STATEMENT_DECLARE:
        walk_declaration(a, control, s->decl);
        return control;
    default:
        if (s->target)
            walk_assignment(a, control, s);
        else if (s->expr)
            value_of(a, control, s->expr);
        return control;
    }
}

static bool input_agrees(const struct analysis *a, const struct wgsl_decl *input) {
    const struct wgsl_builtin_value *value = wgsl_builtin_value(input->attributes);
    bool all = input->type->kind == TYPE_STRUCT;
    for (uint32_t i = 0; all && i < input->type->count; i++)
        all = input_agrees(a, input->type->members[i]);
    if (!value)
        return all;
    if (a->kind == COLLECTIVE_SUBGROUP)
        return value->agreement >= AGREE_SUBGROUP;
    return value->agreement == AGREE_WORKGROUP && a->function->function->stage == STAGE_COMPUTE;
}

static void enter_function(struct analysis *a, const struct wgsl_decl *decl) {
    struct wgsl_graph *g = &a->graph;
    uint32_t local_count = decl->function->locals.count;
    wgsl_graph_reset(g, decl->span, CALLER_CONTROL + 2 * decl->parts.count, local_count);
    a->function = decl;
    a->requirements.count = 0;
    a->values = ARENA_ARRAY(g->job->arena, wgsl_node, local_count);
    a->final_contents = ARENA_ARRAY(g->job->arena, wgsl_node, decl->parts.count);
    a->result = wgsl_new_node(g);
    LIST_FOR (i, &decl->parts) {
        const struct wgsl_decl *parameter = decl->parts.items[i];
        a->values[i] = FIRST_PARAMETER + 2 * i;
        a->final_contents[i] = wgsl_new_node(g);
        if (is_local_pointer(parameter->type))
            wgsl_assign(g, i, a->values[i] + 1);
        if (decl->function->is_entry && !input_agrees(a, parameter))
            a->values[i] = varying(a, parameter->span, "differs between invocations");
    }
}

static void report(struct analysis *a, const struct requirement *requirement,
                   const struct wgsl_origin *origin) {
    struct wgsl_job *job = a->c->job;
    const struct wgsl_expr *cause = requirement->cause;
    if (cause->severity != WEFT_SEVERITY_ERROR && a->c->warnings.count == WGSL_MAX_WARNINGS)
        return;
    struct text message = {.arena = job->arena};
    text_format(&message, "'%s' %s", cause->builtin->name,
                requirement->of_argument ? "needs this argument to be uniform"
                                         : "must only be called from uniform control flow");
    if (requirement->through)
        text_put(&message, wgsl_note(job, requirement->through->span, "this call leads to it"));
    const char *reason = arena_format(job->arena, "it depends on '%s', which %s",
                                      wgsl_quote(job, origin->span), origin->reason);
    text_put(&message, wgsl_note(job, origin->span, reason));
    struct span span = requirement->of_argument ? cause->args[cause->count - 1]->span : cause->span;
    wgsl_report(a->c, span, cause->severity, text_string(&message));
}

/* Reports what cannot be met, and passes the rest on to the callers. */
static void settle_requirements(struct analysis *a, struct summary *summary, unsigned severity) {
    struct wgsl_dependence *required = &summary->required[severity];
    wgsl_new_search(&a->graph);
    LIST_FOR (i, &a->requirements) {
        const struct requirement *requirement = &a->requirements.items[i];
        if (requirement->cause->severity != severity)
            continue;
        const struct wgsl_origin *origin = wgsl_search(&a->graph, requirement->node, required);
        if (origin)
            report(a, requirement, origin);
        if (required->inputs.count && !summary->examples[severity].cause)
            summary->examples[severity] = *requirement;
    }
}

static void trace(struct analysis *a, wgsl_node node, struct wgsl_dependence *dependence) {
    wgsl_new_search(&a->graph);
    dependence->origin = wgsl_search(&a->graph, node, dependence);
}

static struct summary *analyse(struct analysis *a, const struct wgsl_decl *decl) {
    struct arena *arena = a->c->job->arena;
    enter_function(a, decl);
    walk(a, CALLER_CONTROL, decl->function->body);
    if (decl->function->body->behaviour & GOES_NEXT)
        leave_function(a);
    struct summary *summary = ARENA_NEW(arena, struct summary);
    for (unsigned severity = WEFT_SEVERITY_ERROR; severity < SEVERITY_COUNT; severity++)
        settle_requirements(a, summary, severity);
    trace(a, a->result, &summary->result);
    summary->contents = ARENA_ARRAY(arena, struct wgsl_dependence, decl->parts.count);
    LIST_FOR (i, &decl->parts)
        trace(a, a->final_contents[i], &summary->contents[i]);
    return summary;
}

void wgsl_check_uniformity(struct wgsl_checker *c) {
    const struct wgsl_decls *order = &c->module->order;
    struct analysis a = {.c = c, .graph.job = c->job};
    a.summaries = ARENA_ARRAY(c->job->arena, struct summary *, order->count);
    for (a.kind = 0; a.kind < COLLECTIVE_COUNT; a.kind++)
        for (uint32_t i = 0; c->collectives & ONLY(a.kind) && i < order->count; i++)
            if (order->items[i]->function)
                a.summaries[order->items[i]->index] = analyse(&a, order->items[i]);
}
