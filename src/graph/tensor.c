#include "graph/tensor.h"

const struct tensor *tensors_add(struct tensors *tensors, struct tensor tensor) {
    const struct tensor **operands =
        ARENA_ARRAY(tensors->arena, const struct tensor *, tensor.operand_count);
    for (uint32_t i = 0; i < tensor.operand_count; i++)
        operands[i] = tensor.operands[i];
    struct tensor *added = ARENA_NEW(tensors->arena, struct tensor);
    *added = tensor;
    added->operands = operands;
    added->id = tensors->all.count;
    LIST_PUSH(tensors->arena, &tensors->all, added);
    return added;
}

void tensors_copy_ports(struct tensors *copy, const struct tensors *original,
                        const struct tensor *const *copies) {
    LIST_FOR (i, &original->inputs) {
        struct port port = original->inputs.items[i];
        LIST_PUSH(copy->arena, &copy->inputs, (struct port){port.name, copies[port.tensor->id]});
    }
    LIST_FOR (i, &original->outputs) {
        struct port port = original->outputs.items[i];
        LIST_PUSH(copy->arena, &copy->outputs, (struct port){port.name, copies[port.tensor->id]});
    }
}

weft_array tensor_describe(const struct tensor *tensor) {
    if (tensor->kind != TENSOR_NUMBER) {
        struct view packed = view_packed(&tensor->view);
        return view_to_array(&packed, tensor->dtype);
    }
    const struct number *number = tensor->data;
    if (number->kind == NUMBER_REAL)
        return weft_array_number(number->real);
    weft_dtype whole = number->integer > INT64_MAX ? WEFT_U64 : WEFT_I64;
    return (weft_array){number->kind == NUMBER_BOOL ? WEFT_BOOL : whole, WEFT_ARRAY_NUMBER,
                        .number.integer = (int64_t)number->integer};
}
