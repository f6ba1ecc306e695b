/* A block is unwrapped where it can be: what its exits skip moves into the other arm of their
 * branch, or under a test of a flag. So a loop's `break` stays one, whatever `continue` and
 * `switch` surround it. Every target gets a flag, and those that nothing tests are dead code. */
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

/* Each exit of an unwrapped block nests what follows it, and targets limit nesting. */
enum { DEEPEST_UNWRAPPED = 32 };

typedef LIST(ir_value) targets;

/* An open region of the old kernel. */
struct region {
    ir_value opener, arm;
    bool unwrapped;
    uint32_t branches; /* new ifs that hold the rest of the arm */
    bool left;         /* every path through the arm is on its way out of an unwrapped block */
    bool then_left;    /* so was every path through an if's first arm */
    targets leaving;   /* the regions further out that a path reaching the end may be leaving */
};

struct structurer {
    struct ir_rewrite r;
    ir_value body;
    uint32_t *exit_counts, *flags; /* by old opener */
    LIST(struct region) open;
};

static void add_target(struct structurer *s, struct region *region, ir_value target) {
    LIST_FOR (i, &region->leaving)
        if (region->leaving.items[i] == target)
            return;
    if (target != region->opener)
        LIST_PUSH(s->r.b.arena, &region->leaving, target);
}

static void close_branches(struct structurer *s, struct region *region) {
    for (; region->branches; region->branches--)
        ir_end(&s->r.b);
}

static void skip_rest_of_arm(struct structurer *s) {
    struct region *region = &LIST_LAST(&s->open);
    region->left = true;
    s->r.id = s->r.arm_ends[region->arm] - 1;
}

/* Exits the innermost real region on the way to `target`. False if there is none. */
static bool exit_towards(struct structurer *s, ir_value target) {
    for (struct region *region = &LIST_LAST(&s->open); region->opener >= target; region--) {
        if (!region->unwrapped && ir_at(s->r.old, region->opener)->op != IR_IF) {
            add_target(s, region, target);
            ir_exit(&s->r.b, s->r.map[region->opener]);
            return true;
        }
    }
    return false;
}

static void visit_exit(struct structurer *s, ir_value target) {
    if (target == s->body) {
        ir_rewrite_copy(&s->r);
        return;
    }
    ir_set(&s->r.b, s->flags[target], ir_bool(&s->r.b, true));
    if (!exit_towards(s, target)) {
        add_target(s, &LIST_LAST(&s->open), target);
        skip_rest_of_arm(s);
    }
}

static void visit_opener(struct structurer *s) {
    struct ir_rewrite *r = &s->r;
    struct region region = {.opener = r->id, .arm = r->id};
    if (r->inst.op != IR_IF) {
        s->flags[r->id] = ir_add_local(&r->b, WEFT_BOOL);
        ir_set(&r->b, s->flags[r->id], ir_bool(&r->b, false));
    }
    region.unwrapped = r->inst.op == IR_BLOCK && r->id != s->body &&
                       r->b.open.count + s->exit_counts[r->id] <= DEEPEST_UNWRAPPED;
    if (!region.unwrapped)
        r->map[r->id] = ir_rewrite_copy(r);
    LIST_PUSH(r->b.arena, &s->open, region);
}

static void visit_else(struct structurer *s) {
    struct region *region = &LIST_LAST(&s->open);
    close_branches(s, region);
    ir_else(&s->r.b);
    region->arm = s->r.id;
    region->then_left = region->left;
    region->left = false;
}

/* After a region, the paths that are leaving others go on their way. */
static void pass_on(struct structurer *s, const targets *leaving) {
    struct ir_builder *b = &s->r.b;
    LIST_FOR (i, leaving) {
        ir_value target = leaving->items[i];
        ir_if(b, ir_get(b, s->flags[target]));
        if (exit_towards(s, target)) {
            ir_end(b);
        } else {
            ir_else(b);
            LIST_LAST(&s->open).branches++;
            add_target(s, &LIST_LAST(&s->open), target);
        }
    }
}

/* When the first arm has left, the rest of the enclosing arm joins the second. */
static void continue_in_else(struct structurer *s, const struct region *branch) {
    struct region *outer = &LIST_LAST(&s->open);
    outer->branches += branch->branches + 1;
    LIST_FOR (i, &branch->leaving)
        add_target(s, outer, branch->leaving.items[i]);
    if (branch->left)
        skip_rest_of_arm(s);
}

static void visit_end(struct structurer *s) {
    struct region *region = &LIST_LAST(&s->open);
    if (ir_at(s->r.old, region->arm)->op == IR_IF && region->left)
        visit_else(s);
    s->open.count--;
    if (region->then_left) {
        continue_in_else(s, region);
        return;
    }
    close_branches(s, region);
    if (!region->unwrapped)
        ir_end(&s->r.b);
    pass_on(s, &region->leaving);
}

struct ir_kernel *pass_single_exits(struct arena *arena, const struct ir_kernel *kernel) {
    struct structurer s = {
        .body = ir_body_block(kernel),
        .exit_counts = ARENA_ARRAY(arena, uint32_t, kernel->insts.count),
        .flags = ARENA_ARRAY(arena, uint32_t, kernel->insts.count),
    };
    IR_FOR (id, kernel)
        if (ir_at(kernel, id)->op == IR_EXIT)
            s.exit_counts[ir_at(kernel, id)->immediate]++;
    LIST_PUSH(arena, &s.open, (struct region){0});
    struct ir_rewrite *r = &s.r;
    for (ir_rewrite_begin(r, arena, kernel); ir_rewrite_next(r);) {
        if (ir_is(&r->inst, IR_OPENS))
            visit_opener(&s);
        else if (r->inst.op == IR_ELSE)
            visit_else(&s);
        else if (r->inst.op == IR_END)
            visit_end(&s);
        else if (r->inst.op == IR_EXIT)
            visit_exit(&s, (ir_value)r->inst.immediate);
        else
            r->map[r->id] = ir_rewrite_copy(r);
    }
    return pass_remove_dead(arena, r->b.kernel);
}
