/* Matrix products, and convolution as one. */
#include "formula/typing.h"
#include "graph/build/build.h"

static weft_dtype sum_dtype(weft_dtype dtype) {
    return dtype == WEFT_F16 ? WEFT_F32 : dtype_bits(dtype) < 32 ? WEFT_I32 : dtype;
}

static tensor_ref factor(struct build *b, tensor_ref x, weft_dtype dtype, struct view batch) {
    if (x->dtype != WEFT_F16 || dtype != WEFT_F32)
        x = make_cast(b, x, dtype);
    view_push(&batch, x->view.shape[x->view.rank - 2], 0);
    view_push(&batch, x->view.shape[x->view.rank - 1], 0);
    return make_stored(b, make_broadcast(b, x, &batch));
}

static struct view batch_shape(tensor_ref x) {
    struct view shape = x->view;
    shape.rank -= 2;
    return shape;
}

tensor_ref make_product(struct build *b, tensor_ref left, tensor_ref right) {
    weft_dtype dtype = sum_dtype(promote(left->dtype, right->dtype));
    struct view left_batch = batch_shape(left), right_batch = batch_shape(right);
    struct view shape = shapes_meet(b, &left_batch, &right_batch);
    tensor_ref factors[] = {factor(b, left, dtype, shape), factor(b, right, dtype, shape)};
    view_push(&shape, left->view.shape[left_batch.rank], 0);
    view_push(&shape, right->view.shape[right_batch.rank + 1], 0);
    if (!right->view.shape[right_batch.rank])
        return make_literal(b, dtype, &shape, 0);
    return make_tensor(
        b, (struct tensor){TENSOR_PRODUCT, dtype, shape, .operand_count = 2, .operands = factors});
}

/* A vector becomes a row on the left, and a column on the right. */
static tensor_ref as_matrix(struct build *b, tensor_ref x, bool on_left, bool transposed) {
    uint32_t rank = (uint32_t)x->view.rank, order[MAX_AXES];
    uint64_t length = x->view.shape[0];
    if (rank == 1)
        return make_reshape(b, x, &(struct view){2, {on_left ? 1 : length, on_left ? length : 1}});
    for (uint32_t i = 0; i < rank; i++)
        order[i] = transposed && i + 2 >= rank ? 2 * rank - 3 - i : i;
    return make_transpose(b, x, order);
}

static bool can_multiply(const struct view *left, const struct view *right) {
    for (uint64_t back = 3; back <= MIN(left->rank, right->rank); back++) {
        uint64_t one = left->shape[left->rank - back], other = right->shape[right->rank - back];
        if (one != other && one != 1 && other != 1)
            return false;
    }
    return left->shape[left->rank - 1] == right->shape[right->rank - 2];
}

tensor_ref build_matmul(struct build *b) {
    tensor_ref x = b->operands[0], y = b->operands[1];
    bool ranked = x->view.rank && y->view.rank;
    tensor_ref left = ranked ? as_matrix(b, x, true, b->options.transpose_a) : x;
    tensor_ref right = ranked ? as_matrix(b, y, false, b->options.transpose_b) : y;
    if (!ranked || !can_multiply(&left->view, &right->view))
        build_fail(b, "the shapes %s%s and %s%s cannot be multiplied", shape_words(b, &x->view),
                   b->options.transpose_a ? " transposed" : "", shape_words(b, &y->view),
                   b->options.transpose_b ? " transposed" : "");
    tensor_ref product = make_cast(b, make_product(b, left, right), promote(x->dtype, y->dtype));
    uint32_t added = (x->view.rank == 1 ? 1u : 0) | (y->view.rank == 1 ? 2u : 0);
    return make_squeezed(b, product, added << (product->view.rank - 2));
}

/* x as (batch, groups, the group's channels times the taps, places). */
static tensor_ref windows(struct build *b, tensor_ref x, uint64_t groups, uint64_t taps) {
    int64_t stride = MAX(b->options.stride, 1), dilation = MAX(b->options.dilation, 1);
    x = make_padded(b, x, make_real(b, 0), 2, b->options.padding, b->options.padding);
    const struct view *in = &x->view;
    uint64_t channels = in->shape[1] / groups;
    uint64_t places = (in->shape[2] - (taps - 1) * (uint64_t)dilation - 1) / (uint64_t)stride + 1;
    struct view view = {5,
                        {in->shape[0], groups, channels, taps, places},
                        {in->strides[0], in->strides[1] * (int64_t)channels, in->strides[1],
                         taps > 1 ? in->strides[2] * dilation : 0,
                         places > 1 ? in->strides[2] * stride : 0},
                        in->offset};
    return make_reshape(b, make_view(b, x, view),
                        &(struct view){4, {in->shape[0], groups, channels * taps, places}});
}

tensor_ref build_conv1d(struct build *b) {
    tensor_ref x = b->operands[0], weights = b->operands[1];
    const uint64_t *in = x->view.shape, *filter = weights->view.shape;
    uint64_t groups = MAX(b->options.groups, 1), outputs = filter[0], taps = filter[2];
    uint64_t length = in[2] + 2 * (uint64_t)b->options.padding;
    if (x->view.rank != 3 || weights->view.rank != 3 || in[1] % groups || outputs % groups ||
        in[1] / groups != filter[1] || !taps || !length ||
        taps - 1 > (length - 1) / MAX(b->options.dilation, 1))
        build_fail(b,
                   "the shapes %s and %s are not (batch, channels, length) and (outputs, channels "
                   "/ groups, taps), with taps that fit the length",
                   shape_words(b, &x->view), shape_words(b, &weights->view));
    weft_dtype dtype = promote(x->dtype, weights->dtype);
    struct view matrices = {3, {groups, outputs / groups, filter[1] * taps}};
    tensor_ref sums =
        make_product(b, make_reshape(b, weights, &matrices), windows(b, x, groups, taps));
    struct view shape = {3, {in[0], outputs, sums->view.shape[3]}};
    sums = make_reshape(b, sums, &shape);
    if (b->operand_count > 2) {
        tensor_ref bias = b->operands[2];
        if (!view_same_shape(&bias->view, &(struct view){1, {outputs}}))
            build_fail(b, "a bias of the shape %s does not suit weights of the shape %s",
                       shape_words(b, &bias->view), shape_words(b, &weights->view));
        sums = TERM(b, OP_ADD, sums, make_reshape(b, bias, &(struct view){2, {outputs, 1}}));
        dtype = promote(dtype, bias->dtype);
    }
    return make_cast(b, sums, dtype);
}
