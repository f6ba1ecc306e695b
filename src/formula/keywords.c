#include "formula/keywords.h"

const struct keyword keywords[KEYWORD_COUNT] = {
    {"axis", OPTION_AXIS, -WEFT_MAX_RANK, WEFT_MAX_RANK - 1},
    {"ddof", OPTION_DDOF, -INT32_MAX, INT32_MAX},
    {"keepdims", OPTION_KEEPDIMS, 0, 1},
    {"decimals", OPTION_DECIMALS, -308, 308},
};

bool keyword_get(const struct keyword *keyword, const weft_call_options *options,
                 int32_t *out_value) {
    *out_value = keyword->option == OPTION_AXIS       ? options->axis
                 : keyword->option == OPTION_KEEPDIMS ? options->keepdims
                 : keyword->option == OPTION_DDOF     ? options->ddof
                                                      : options->decimals;
    return keyword->option == OPTION_AXIS ? options->has_axis : *out_value != 0;
}

void keyword_set(const struct keyword *keyword, int32_t value, struct node *node) {
    if (keyword->option == OPTION_AXIS) {
        node->reduction.has_axis = true;
        node->reduction.axis = (int16_t)value;
    } else if (keyword->option == OPTION_KEEPDIMS) {
        node->reduction.keepdims = value;
    } else if (keyword->option == OPTION_DDOF) {
        node->reduction.ddof = value;
    } else {
        node->payload = (uint64_t)(int64_t)value;
    }
}

weft_call_options node_options(const struct node *node) {
    weft_call_options options = {sizeof options};
    if (node->op == OP_ROUND)
        options.decimals = (int32_t)node->payload;
    if (!op_is_reduction(node->op))
        return options;
    struct reduction over = node->reduction;
    return (weft_call_options){sizeof options, over.has_axis, over.keepdims, over.axis, over.ddof};
}

const char *node_function(const struct node *node) {
    return node->op == OP_CAST ? weft_dtype_name((weft_dtype)node->payload)
                               : op_table[node->op].name;
}
