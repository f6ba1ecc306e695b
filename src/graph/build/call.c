/* Finding an operation by its name. */
#include "base/error.h"
#include "graph/build/build.h"

#include <string.h>

static const struct operation {
    const char *name;
    size_t least, most;
    tensor_ref (*build)(struct build *b);
} operations[] = {
#define OPERATION(name, least, most) {#name, least, most, build_##name},
#include "graph/build/operations.def"
#undef OPERATION
};

struct operation_call {
    const char *name;
    const weft_tensor *operands;
    size_t operand_count;
    weft_op_options options;
    weft_tensor *result;
};

static void check_operand_count(struct build *b, size_t least, size_t most) {
    size_t given = b->operand_count, bound = given < least ? least : most;
    const char *side = given < least ? "at least " : "at most ";
    if (given < least || given > most)
        build_fail(b, "it takes %s%zu operand%s, but is given %zu", least == most ? "" : side,
                   bound, bound == 1 ? "" : "s", given);
}

static tensor_ref call_reduction(struct build *b, struct node written) {
    tensor_ref x = b->operands[0];
    uint32_t axes = option_axes(b, x, (1u << x->view.rank) - 1);
    if (b->options.ddof && !(op_table[written.op].options & OPTION_DDOF))
        build_fail(b, "it has no option 'ddof'");
    written.reduction.ddof = b->options.ddof;
    tensor_ref result = make_formula(b, written, &x, axes);
    return b->options.keepdims ? result : make_squeezed(b, result, axes);
}

static tensor_ref call_formula(struct build *b, const char *name) {
    struct node written = {(uint16_t)op_find_function(name), .payload = op_find_cast(name)};
    if (!written.op)
        build_fail(b, "unknown operation '%s'", name);
    check_operand_count(b, op_arity(written.op), op_arity(written.op));
    if (op_is_reduction(written.op))
        return call_reduction(b, written);
    if (op_table[written.op].options & OPTION_DECIMALS)
        written.payload = (uint64_t)(int64_t)b->options.decimals;
    return make_formula(b, written, b->operands, 0);
}

static tensor_ref call_by_name(struct build *b, const char *name) {
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (!strcmp(operations[i].name, name)) {
            check_operand_count(b, operations[i].least, operations[i].most);
            return operations[i].build(b);
        }
    return call_formula(b, name);
}

static void add_call(struct build *b, void *context) {
    const struct operation_call *call = context;
    tensor_ref *operands = ARENA_ARRAY(b->scratch, tensor_ref, call->operand_count);
    for (size_t i = 0; i < call->operand_count; i++)
        operands[i] = build_find(b, call->operands[i]);
    b->operands = operands;
    b->operand_count = call->operand_count;
    b->options = call->options;
    *call->result = build_handle(b, call_by_name(b, call->name));
}

weft_status weft_graph_call(weft_graph *graph, const char *operation, const weft_tensor *operands,
                            size_t operand_count, const weft_op_options *options,
                            weft_tensor *out_tensor) {
    REQUIRE(graph);
    REQUIRE(operation);
    REQUIRE(out_tensor);
    if (operand_count)
        REQUIRE(operands);
    struct operation_call call = {operation, operands, operand_count, .result = out_tensor};
    TRY(options_read(&call.options, sizeof call.options, options));
    return build_run(graph, operation, call.options.name, add_call, &call);
}
