/* Operations that move elements and compute none. */
#include "base/error.h"
#include "base/text.h"
#include "formula/typing.h"
#include "graph/build/build.h"

#include <inttypes.h>

/* With its result, a kernel that joins so many needs only the bindings that every device has. */
enum { MOST_JOINED = 3 };

/* A size of -1 becomes 1, and its axis goes to *out_open. Without that, it is refused. */
static struct view option_shape(struct build *b, int *out_open) {
    struct view shape = {0};
    if (b->options.rank && !b->options.shape)
        build_fail(b, "`shape` is NULL");
    for (size_t axis = 0; axis < b->options.rank; axis++) {
        int64_t size = b->options.shape[axis];
        if (size == -1 && out_open && *out_open < 0)
            *out_open = (int)axis;
        else if (size < 0)
            build_fail(b, "axis %zu cannot have the size %" PRId64, axis, size);
        shape_push(b, &shape, size < 0 ? 1 : (uint64_t)size, 0);
    }
    return shape;
}

tensor_ref build_reshape(struct build *b) {
    tensor_ref x = make_typed(b, b->operands[0]);
    int open = -1;
    struct view shape = option_shape(b, &open);
    uint64_t known = view_count(&shape), count = tensor_count(x);
    if (open < 0 ? known != count : !known || count % known) {
        struct text words = {b->scratch};
        for (size_t axis = 0; axis < shape.rank; axis++)
            text_format(&words, "%s%" PRId64, axis ? ", " : "", b->options.shape[axis]);
        build_fail(b, "the shape %s cannot become (%s%s)", shape_words(b, &x->view),
                   text_string(&words), shape.rank == 1 ? "," : "");
    }
    if (open >= 0)
        shape.shape[open] = count / known;
    return make_reshape(b, x, &shape);
}

tensor_ref build_broadcast(struct build *b) {
    struct view shape = option_shape(b, NULL);
    return make_broadcast(b, make_typed(b, b->operands[0]), &shape);
}

/* The axis at place i of the options' list, once option_axes() has passed that. */
static uint32_t listed_axis(struct build *b, tensor_ref x, size_t i) {
    return axis_in(b, x, b->options.axes ? b->options.axes[i] : (int64_t)i);
}

tensor_ref build_transpose(struct build *b) {
    tensor_ref x = make_typed(b, b->operands[0]);
    uint32_t rank = (uint32_t)x->view.rank, all = (1u << rank) - 1, order[MAX_AXES];
    if (option_axes(b, x, all) != all)
        build_fail(b, "the shape %s needs %u axes, but is given %zu", shape_words(b, &x->view),
                   rank, b->options.axis_count);
    for (uint32_t i = 0; i < rank; i++)
        order[i] = b->options.axis_count ? listed_axis(b, x, i) : rank - 1 - i;
    return make_transpose(b, x, order);
}

tensor_ref make_slice(struct build *b, tensor_ref x, uint32_t axis, int64_t start, uint64_t count,
                      int64_t step) {
    struct view view = x->view;
    view.offset += start * view.strides[axis];
    view.strides[axis] *= count > 1 ? step : 0;
    view.shape[axis] = count;
    return make_view(b, x, view);
}

static int64_t slice_bound(int64_t given, int64_t size, bool backward) {
    int64_t place = given < 0 ? given + size : given;
    return MAX(MIN(place, size - backward), -(int64_t)backward);
}

tensor_ref build_slice(struct build *b) {
    const weft_op_options *o = &b->options;
    tensor_ref x = make_typed(b, b->operands[0]);
    option_axes(b, x, 0);
    for (size_t i = 0; i < o->axis_count; i++) {
        uint32_t axis = listed_axis(b, x, i);
        int64_t size = (int64_t)x->view.shape[axis], step = o->steps ? o->steps[i] : 1;
        if (!step)
            build_fail(b, "the step along axis %u is 0", axis);
        bool backward = step < 0;
        int64_t first = backward ? INT64_MAX : INT64_MIN;
        int64_t start = slice_bound(o->starts ? o->starts[i] : first, size, backward);
        int64_t end = slice_bound(o->ends ? o->ends[i] : ~first, size, backward);
        int64_t span = backward ? start - end : end - start;
        uint64_t pace = backward ? 0 - (uint64_t)step : (uint64_t)step;
        x = make_slice(b, x, axis, start, divide_up((uint64_t)MAX(span, 0), pace), step);
    }
    return x;
}

struct split_call {
    weft_tensor tensor;
    int32_t axis;
    const uint64_t *sizes;
    size_t count;
    weft_tensor *parts;
};

static void add_split(struct build *b, void *context) {
    const struct split_call *call = context;
    tensor_ref x = build_find(b, call->tensor);
    uint32_t axis = axis_in(b, x, call->axis);
    uint64_t whole = x->view.shape[axis], total = 0;
    for (size_t i = 0; call->sizes && i < call->count && total <= whole; i++)
        total += MIN(call->sizes[i], whole + 1);
    if (call->sizes ? total != whole : !call->count || whole % call->count)
        build_fail(b, "axis %u of the shape %s cannot be cut into %zu parts of %s sizes", axis,
                   shape_words(b, &x->view), call->count, call->sizes ? "these" : "equal");
    for (size_t i = 0, start = 0; i < call->count; i++) {
        uint64_t size = call->sizes ? call->sizes[i] : whole / call->count;
        call->parts[i] = build_handle(b, make_slice(b, x, axis, (int64_t)start, size, 1));
        start += size;
    }
}

weft_status weft_graph_split(weft_graph *graph, weft_tensor tensor, int32_t axis,
                             const uint64_t *sizes, size_t count, weft_tensor *out_parts) {
    REQUIRE(graph);
    REQUIRE(out_parts);
    return build_run(graph, "split", NULL, add_split,
                     &(struct split_call){tensor, axis, sizes, count, out_parts});
}

/* The parts have one dtype, and differ only along the axis. */
static tensor_ref join(struct build *b, const tensor_ref *parts, size_t count, uint32_t axis) {
    tensor_ref joined[MOST_JOINED];
    struct tensor concat = {TENSOR_CONCAT, parts[0]->dtype, parts[0]->view, .axis = axis,
                            .operands = joined};
    size_t share = divide_up(count, MOST_JOINED);
    concat.view.shape[axis] = 0;
    for (size_t i = 0; i < count; i += share) {
        tensor_ref part = share == 1 ? parts[i] : join(b, parts + i, MIN(share, count - i), axis);
        concat.view.shape[axis] += part->view.shape[axis];
        if (part->view.shape[axis])
            joined[concat.operand_count++] = part;
    }
    return concat.operand_count == 1 ? joined[0] : make_tensor(b, concat);
}

tensor_ref build_concat(struct build *b) {
    tensor_ref first = b->operands[0];
    tensor_ref *parts = ARENA_ARRAY(b->scratch, tensor_ref, b->operand_count);
    uint32_t axis = option_axis(b, first, 0);
    weft_dtype dtype = first->dtype;
    for (size_t i = 1; i < b->operand_count; i++) {
        struct view shape = b->operands[i]->view;
        shape.shape[axis] = first->view.shape[axis];
        if (!view_same_shape(&shape, &first->view))
            build_fail(b, "the shapes %s and %s cannot be joined along axis %u",
                       shape_words(b, &first->view), shape_words(b, &b->operands[i]->view), axis);
        dtype = promote(dtype, b->operands[i]->dtype);
    }
    for (size_t i = 0; i < b->operand_count; i++)
        parts[i] = make_cast(b, b->operands[i], dtype);
    return join(b, parts, b->operand_count, axis);
}

tensor_ref make_padded(struct build *b, tensor_ref x, tensor_ref value, uint32_t axis,
                       uint64_t before, uint64_t after) {
    struct view head = x->view, tail = x->view;
    head.shape[axis] = before;
    tail.shape[axis] = after;
    value = make_cast(b, value, x->dtype);
    tensor_ref parts[] = {make_broadcast(b, value, &head), x, make_broadcast(b, value, &tail)};
    return join(b, parts, COUNT_OF(parts), axis);
}

tensor_ref build_pad(struct build *b) {
    const weft_op_options *o = &b->options;
    tensor_ref x = make_typed(b, b->operands[0]);
    tensor_ref value = b->operand_count > 1 ? b->operands[1] : make_real(b, 0);
    if (value->view.rank)
        build_fail(b, "the shape %s is padded with one value, not with the shape %s",
                   shape_words(b, &x->view), shape_words(b, &value->view));
    option_axes(b, x, 0);
    for (size_t i = 0; i < o->axis_count; i++) {
        int64_t before = o->before ? o->before[i] : 0, after = o->after ? o->after[i] : 0;
        if (before < 0 || after < 0)
            build_fail(b, "the padding %" PRId64 " is negative", MIN(before, after));
        x = make_padded(b, x, value, listed_axis(b, x, i), (uint64_t)before, (uint64_t)after);
    }
    return x;
}
