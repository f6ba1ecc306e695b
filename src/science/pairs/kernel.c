#include "science/pairs/kernel.h"

#include "formula/node_wgsl.h"
#include "runtime/runtime.h"

extern const char pairs_matrix_text[], pairs_sums_text[];

struct writer {
    struct arena arena;
    const struct problem *problem;
    struct term term; /* a copy, that allocates in this arena */
    struct workgroup workgroup;
    struct text text;
    struct wgsl_helpers helpers;
};

static const char *slot_of(struct writer *w, const char *point, uint32_t slot) {
    return arena_format(&w->arena, "%s[%u].%c", point, slot / 4, "xyzw"[slot % 4]);
}

static const char *write_distance_squared(struct writer *w) {
    const char *sum = "d0 * d0";
    for (uint32_t axis = 0; axis < w->problem->dimensions; axis++) {
        text_format(&w->text, "    let d%u = %s - %s;\n", axis, slot_of(w, "row", axis),
                    slot_of(w, "column", axis));
        if (axis)
            sum = arena_format(&w->arena, "fma(d%u, d%u, %s)", axis, axis, sum);
    }
    return sum;
}

static const char *value_of(struct writer *w, const struct node *node) {
    if (node->op == OP_INPUT) {
        struct meaning meaning = w->problem->meanings[node->payload];
        return meaning.depends == ON_PAIR
                   ? write_distance_squared(w)
                   : slot_of(w, meaning.depends == ON_ROW ? "row" : "column", meaning.slot);
    }
    if (node->op == OP_PARAMETER)
        return node_wgsl_load(&w->helpers, node->dtype,
                              arena_format(&w->arena, "numbers.n%u", (unsigned)node->payload));
    if (node->op == OP_SQRT && node->payload == SQRT_INVERTED)
        return arena_format(&w->arena, "quickInverseSqrt(t%u)", node->operands[0]);
    const char *operands[MAX_OPERANDS];
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        operands[i] = arena_format(&w->arena, "t%u", node->operands[i]);
    return node_wgsl(&w->helpers, &w->term.dag, node, operands);
}

/* `result` may use any node that `root` is made from. */
static void write_function(struct writer *w, const char *head, uint32_t root, const char *result) {
    const bool *needed = term_mark(&w->term, root);
    text_format(&w->text, "\nfn %s -> Real {\n", head);
    LIST_FOR (id, &w->term.dag.nodes)
        if (needed[id])
            text_format(&w->text, "    let t%u = %s;\n", id,
                        value_of(w, dag_node(&w->term.dag, id)));
    text_format(&w->text, "    return %s;\n}\n", result);
}

static void write_sum_functions(struct writer *w) {
    uint32_t factor = w->term.factor, value = w->term.value;
    const struct node *last = dag_node(&w->term.dag, value);
    write_function(w, "row_factor(row: Row)", factor, arena_format(&w->arena, "t%u", factor));
    write_function(w, "add_pair(sum: Real, row: Row, column: Column)", value,
                   last->op == OP_MULTIPLY ? arena_format(&w->arena, "fma(t%u, t%u, sum)",
                                                          last->operands[0], last->operands[1])
                                           : arena_format(&w->arena, "sum + t%u", value));
}

static void write_numbers(struct writer *w) {
    if (!w->term.parameters.count)
        return;
    text_put(&w->text, "\nstruct Numbers {\n");
    LIST_FOR (i, &w->term.parameters)
        text_format(&w->text, "    @align(8) n%u: %s,\n", i,
                    node_wgsl_storage_type(w->term.parameters.items[i]));
    text_format(&w->text, "}\n\n@group(0) @binding(%d) var<uniform> numbers: Numbers;\n",
                BINDING_NUMBERS);
}

static void write_kernel(void *context) {
    struct writer *w = context;
    weft_reduce reduce = w->problem->options.reduce;
    w->text.arena = w->helpers.text.arena = w->term.dag.arena = &w->arena;
    text_format(&w->text,
                "enable weft_precise, weft_may_flush;\n\nalias Real = %s;\n"
                "alias Row = array<vec4<Real>, %u>;\nalias Column = array<vec4<Real>, %u>;\n\n"
                "const THREADS = %uu;\nconst HELD = %uu;\nconst TILE = %uu;\nconst TOTAL = %s;\n",
                weft_dtype_name(w->term.real), points_quads(&w->problem->rows),
                points_quads(&w->problem->columns), w->workgroup.threads, w->workgroup.held,
                w->workgroup.tile, reduce == WEFT_REDUCE_ALL ? "true" : "false");
    write_numbers(w);
    if (reduce == WEFT_REDUCE_NONE)
        write_function(w, "pair_value(row: Row, column: Column)", w->term.value,
                       arena_format(&w->arena, "t%u", w->term.value));
    else
        write_sum_functions(w);
    text_format(&w->text, "%s\n%s", text_string(&w->helpers.text),
                reduce == WEFT_REDUCE_NONE ? pairs_matrix_text : pairs_sums_text);
}

weft_status pair_kernel_create(weft_device *device, const struct problem *problem,
                               const struct term *term, struct workgroup workgroup,
                               weft_kernel **out_kernel) {
    struct writer w = {.problem = problem, .term = *term, .workgroup = workgroup};
    weft_status status = arena_run(&w.arena, write_kernel, &w);
    if (status == WEFT_OK)
        status = kernel_create_from_text(device, "<pairs>", text_string(&w.text),
                                         WEFT_OPTIONS(weft_kernel_options, .unchecked = true),
                                         out_kernel);
    arena_free(&w.arena);
    return status;
}
