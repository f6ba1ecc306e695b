#include "graph/product/library.h"
#include "graph/product/method.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/runtime.h"

#include <inttypes.h>
#include <string.h>

struct product_recipe {
    weft_device *device;
    uint64_t alignment; /* of a binding */
    struct problem stages[PRODUCT_MOST_KERNELS];
    weft_grid groups[PRODUCT_MOST_KERNELS];
    const struct library_call *call; /* in place of all those, or NULL */
};

static bool is_read(const struct problem *p, uint32_t array) {
    return array > PRODUCT_B || (p->k && !(array == PRODUCT_A && p->without_a));
}

static uint64_t alignment_of(const struct limits *limits) {
    return MAX(limits->binding_alignment, PLACE_ALIGNMENT);
}

/* The uniform takes one. */
static bool has_bindings(const struct limits *limits, uint32_t array_count) {
    return array_count < limits->max_bindings;
}

static uint64_t largest_span(const struct problem *p) {
    uint64_t largest = 0;
    for (uint32_t i = 0; i < p->array_count; i++) {
        struct extent extent = is_read(p, i) ? problem_extent(p, i) : (struct extent){0};
        largest = MAX(largest, extent.before + extent.after);
    }
    return largest;
}

static bool fits_bindings(const struct limits *limits, const struct problem *p) {
    return largest_span(p) <= limits->max_binding_size;
}

static void check_limits(struct arena *arena, const struct product_target *target,
                         const struct problem *p) {
    const struct limits *limits = target->limits;
    const char *device = weft_device_get_info(target->device)->id;
    if (!has_bindings(limits, p->array_count))
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED,
                   "the matrix product needs %u bindings, but %s allows %u", p->array_count + 1,
                   device, limits->max_bindings);
    if (MAX(p->k, p->m * p->n * problem_batch_count(p)) > INT32_MAX)
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED,
                   "the matrix product has 2^31 or more results, or terms in one sum");
    if (!fits_bindings(limits, p))
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED,
                   "an array of the matrix product spans %" PRIu64 " bytes, but %s allows %" PRIu64
                   " in one binding",
                   largest_span(p), device, limits->max_binding_size);
}

static const char *name_of(struct arena *arena, const struct problem *p, const struct method *m) {
    const struct tiling *t = &m->tiling;
    const char *form = t->rows     ? arena_format(arena, "tiles %u x %u", t->rows, t->columns)
                       : p->m == 1 ? "vector"
                                   : "strips";
    return m->part ? arena_format(arena, "%s in %" PRIu64 " parts", form, divide_up(p->k, m->part))
                   : form;
}

const struct product_plan *product_plan_by(struct arena *arena, const struct product_target *target,
                                           const struct problem *problem,
                                           const struct method *method) {
    struct product_recipe *recipe = ARENA_NEW(arena, struct product_recipe);
    struct product_plan *plan = ARENA_NEW(arena, struct product_plan);
    *recipe = (struct product_recipe){target->device, alignment_of(target->limits), {*problem}};
    *plan = (struct product_plan){name_of(arena, problem, method), .recipe = recipe};
    plan->scratch_size = method->part    ? problem_split(problem, method->part, recipe->stages)
                         : method->packs ? problem_pack(problem, recipe->stages)
                                         : 0;
    plan->step_count = plan->kernel_count = plan->scratch_size ? 2 : 1;
    for (uint32_t i = 0; i < plan->kernel_count; i++) {
        struct problem *stage = &recipe->stages[i];
        check_limits(arena, target, stage);
        struct method own = stage->without_a ? method_choose(target, stage) : *method;
        struct product_kernel kernel = own.tiling.rows ? write_tiles(arena, stage, &own.tiling)
                                                       : write_strips(arena, stage, &own.strips);
        plan->kernels[i] = kernel.wgsl;
        recipe->groups[i] = kernel.groups;
        stage->epilogue = NULL;
    }
    return plan;
}

const struct product_plan *product_plan_call(struct arena *arena, const struct library_call *call) {
    struct product_recipe *recipe = ARENA_NEW(arena, struct product_recipe);
    struct product_plan *plan = ARENA_NEW(arena, struct product_plan);
    recipe->call = arena_copy(arena, call, sizeof *call);
    *plan = (struct product_plan){call->name, call->workspace, 1, .recipe = recipe};
    return plan;
}

static bool is_empty(const struct problem *p) {
    return !p->m || !p->n || !problem_batch_count(p);
}

static bool goes_to_library(const struct product_target *target, const struct problem *p,
                            bool has_epilogue, struct library_call *call) {
    return (method_prefers_library(target, p, has_epilogue) || !fits_bindings(target->limits, p)) &&
           library_call_make(call, target, p);
}

bool product_fuses(const struct product_target *target, const struct product *product) {
    if (product->operand_count > PRODUCT_MOST_OPERANDS ||
        !has_bindings(target->limits, PRODUCT_OPERANDS + product->operand_count))
        return false;
    struct problem problem;
    struct library_call call;
    problem_read(&problem,
                 &(struct product){product->dtype, product->arrays, .panel = product->panel});
    problem.arrays[PRODUCT_RESULT].dtype = problem.dtype;
    return is_empty(&problem) || !goes_to_library(target, &problem, true, &call);
}

const struct product_plan *product_plan(struct arena *arena, const struct product_target *target,
                                        const struct product *product) {
    static const struct product_plan nothing = {"empty"};
    if (product->operand_count > PRODUCT_MOST_OPERANDS)
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED, "an epilogue has at most %d operands, not %u",
                   PRODUCT_MOST_OPERANDS, product->operand_count);
    struct problem problem;
    problem_read(&problem, product);
    if (is_empty(&problem))
        return &nothing;
    struct library_call call;
    if (!problem.epilogue && goes_to_library(target, &problem, false, &call))
        return product_plan_call(arena, &call);
    struct method method = method_choose(target, &problem);
    return product_plan_by(arena, target, &problem, &method);
}

weft_status product_compile(const struct product_plan *plan, uint32_t index,
                            weft_kernel **out_kernel) {
    const weft_kernel_options options = {sizeof options, .unchecked = true};
    return kernel_create_from_text(plan->recipe->device, "matrix product", plan->kernels[index],
                                   &options, out_kernel);
}

/* The range that holds an array, and in *first the index there of its first element. */
static weft_status bind(const struct problem *p, uint32_t array, struct product_place place,
                        uint64_t alignment, struct kernel_operand *operand, uint32_t *first) {
    const struct matrix *matrix = &p->arrays[array];
    struct extent extent = problem_extent(p, array);
    uint64_t offset = place.offset;
    weft_buffer *root = buffer_root(place.buffer, &offset);
    if (offset % PLACE_ALIGNMENT != matrix->remainder)
        return FAIL(WEFT_ERROR_ARGUMENT, "an array of a matrix product is not aligned as planned");
    if (offset < extent.before || offset + extent.after > weft_buffer_get_size(root))
        return FAIL(WEFT_ERROR_ARGUMENT, "an array of a matrix product reaches outside its buffer");
    uint64_t start = (offset - extent.before) / alignment * alignment;
    uint64_t end = MIN(round_up(offset + extent.after, PLACE_ALIGNMENT), buffer_reach(root));
    *operand = (struct kernel_operand){root, NULL, start, end - start};
    *first = (uint32_t)((offset - start) / weft_dtype_size(matrix->dtype));
    return WEFT_OK;
}

static weft_status record_stage(const struct product_recipe *recipe, uint32_t stage,
                                weft_kernel *kernel, weft_batch *batch,
                                const struct product_place *places, struct product_place scratch) {
    const struct problem *p = &recipe->stages[stage];
    const weft_entry *entry = weft_kernel_get_info(kernel)->entry;
    uint32_t starts[PRODUCT_MOST_ARRAYS + BUFFER_PADDING / sizeof(uint32_t)] = {0};
    struct kernel_operand operands[1 + PRODUCT_MOST_ARRAYS] = {
        {.host = starts, .size = round_up(p->array_count * sizeof *starts, BUFFER_PADDING)}};
    for (size_t i = 1; i < entry->binding_count; i++) {
        uint32_t array = entry->bindings[i]->binding - 1, place = p->arrays[array].place;
        TRY(bind(p, array, place == PLACE_SCRATCH ? scratch : places[place], recipe->alignment,
                 &operands[i], &starts[array]));
    }
    return batch_launch(batch, kernel, operands, recipe->groups[stage]);
}

static weft_status record_call(const struct library_call *call, weft_batch *batch,
                               const struct product_place *places, struct product_place scratch) {
    struct kernel_operand operands[LIBRARY_RANGES] = {
        [LIBRARY_WORKSPACE] = {scratch.buffer, NULL, scratch.offset, call->workspace}};
    for (uint32_t i = PRODUCT_A; i <= PRODUCT_RESULT; i++) {
        struct product_place place = places[call->problem.arrays[i].place];
        operands[i] = (struct kernel_operand){place.buffer, NULL, place.offset,
                                              problem_extent(&call->problem, i).after};
    }
    return batch_multiply(batch, &call->product, operands);
}

weft_status product_record(const struct product_plan *plan, weft_batch *batch,
                           const struct product_place *places, struct product_place scratch) {
    if (plan->step_count && plan->recipe->call)
        return record_call(plan->recipe->call, batch, places, scratch);
    for (uint32_t i = 0; i < plan->kernel_count; i++) {
        weft_kernel *kernel;
        TRY(product_compile(plan, i, &kernel));
        weft_status status = record_stage(plan->recipe, i, kernel, batch, places, scratch);
        weft_kernel_release(kernel);
        TRY(status);
    }
    return WEFT_OK;
}
