/* Binding a launch's arrays, filling its uniform and starting it. */
#include "formula/sweep/launch.h"

#include "formula/sweep/writer.h"

/* The bytes of its buffer, or the host's addresses, that an array's binding covers. */
static struct kernel_operand range_of(const struct launch *launch, const struct sweeper *sweeper,
                                      uint32_t index) {
    const struct form *form = launch->body->form;
    const weft_array *array = launch_array(launch, index);
    if (form->arrays[index].kind == ARRAY_STATES)
        return (struct kernel_operand){array->buffer, .size = weft_buffer_get_size(array->buffer)};
    struct byte_range span = array_span(array, launch->domain.rank, launch->domain.extents);
    /* The last vector is bound whole, though only its elements are touched. */
    if (form->arrays[index].kind == ARRAY_VECTORS)
        span.end =
            (int64_t)round_up((uint64_t)span.end, form->lanes * weft_dtype_size(array->dtype));
    if (array->data)
        return (struct kernel_operand){.host = (char *)array->data + span.start,
                                       .size = (uint64_t)(span.end - span.start)};
    uint64_t start = array->offset + (uint64_t)span.start, end = array->offset + (uint64_t)span.end;
    start &= ~(sweep_alignment(sweeper) - 1);
    /* So is the last word, for a device that emulates bytes. Its buffers have the room. */
    end = round_up(end, sizeof(uint32_t));
    if (array->buffer)
        end = MIN(end, buffer_reach(array->buffer));
    return (struct kernel_operand){array->buffer, NULL, start, end - start};
}

static bool widen_to(struct kernel_operand *shared, struct kernel_operand range, uint64_t most) {
    uint64_t start = MIN(shared->offset, range.offset);
    uint64_t end = MAX(shared->offset + shared->size, range.offset + range.size);
    if (shared->host || range.host || shared->buffer != range.buffer || end - start > most)
        return false;
    shared->offset = start;
    shared->size = end - start;
    return true;
}

/* The binding of an earlier array that this one has joined, or 0. */
static uint16_t share_binding(const struct launch *launch, const struct sweeper *sweeper,
                              uint32_t index, struct kernel_operand range) {
    const struct array_form *arrays = launch->body->form->arrays, *own = &arrays[index];
    for (const struct array_form *other = own; other-- > arrays;)
        if (other->dtype == own->dtype && other->kind == own->kind &&
            other->by_byte == own->by_byte && other->written == own->written &&
            widen_to(&launch->body->operands[other->binding], range,
                     MIN(sweeper->limits->max_binding_size, INT32_MAX)))
            return other->binding;
    return 0;
}

static void bind_arrays(const struct launch *launch, const struct sweeper *sweeper) {
    struct form *form = launch->body->form;
    bool crowded = form->array_count >= sweeper->limits->max_bindings;
    uint16_t bindings = 0;
    for (uint32_t i = 0; i < form->array_count; i++) {
        struct kernel_operand range = range_of(launch, sweeper, i);
        uint16_t binding = crowded ? share_binding(launch, sweeper, i, range) : 0;
        if (!binding)
            launch->body->operands[binding = ++bindings] = range;
        form->arrays[i].binding = binding;
    }
}

static uint32_t *put_array_words(const struct launch *launch, uint32_t index, uint32_t *word) {
    const struct form *form = launch->body->form;
    const struct array_form *own = &form->arrays[index];
    const weft_array *array = launch_array(launch, index);
    const struct kernel_operand *operand = &launch->body->operands[own->binding];
    int shift = __builtin_ctzll(array_form_unit(own));
    *word++ =
        (uint32_t)((launch_address(array) - (uintptr_t)operand->host - operand->offset) >> shift);
    for (enum part part = 0; part < PARTS; part++)
        for (uint32_t i = 0; own->steps[part] == STEP_ANY && i < form->ranks[part]; i++)
            *word++ =
                (uint32_t)((uint64_t)array->strides[form_first_axis(form, part) + i] >> shift);
    return word;
}

static void fill_uniform(const struct launch *launch) {
    const struct body *body = launch->body;
    const struct form *form = body->form;
    char *words = body->uniform + body->parameter_bytes;
    memcpy(words, &launch->counts, sizeof launch->counts);
    uint32_t *word =
        (uint32_t *)(void *)words + (body->reducers ? sizeof launch->counts / sizeof *word : 1);
    for (enum part part = 0; part < PARTS; part++)
        for (uint32_t i = 1; i < form->ranks[part]; i++)
            *word++ = (uint32_t)launch->domain.extents[form_first_axis(form, part) + i];
    for (uint32_t i = 0; i < form->array_count; i++)
        word = put_array_words(launch, i, word);
    char *start = launch->from_states ? words : body->uniform;
    body->operands[0] = (struct kernel_operand){
        .host = start, .size = round_up((uint64_t)((char *)word - start), BUFFER_PADDING)};
}

struct listing {
    struct text *text;
    const struct body *body;
    const char *const *names;
};

static void add_text(void *context) {
    const struct listing *listing = context;
    struct text *text = listing->text;
    const char *kernel = write_kernel(text->arena, listing->body, listing->names);
    if (!strstr(text_string(text), kernel))
        text_format(text, "%s%s",
                    text->size ? "// ---- The next kernel, a module of its own. ----\n\n" : "",
                    kernel);
}

weft_status launch_start(struct launch *launch, struct sweeper *sweeper) {
    struct body *body = launch->body;
    const struct form *form = body->form;
    uint32_t across = form->threads * (body->reducers ? 1u : form->batch);
    sweeper->grid =
        (weft_grid){(uint32_t)divide_up(launch->counts.width, across), launch->height, 1};
    sweeper->launches++;
    sweeper->workgroups += (uint64_t)sweeper->grid.x * sweeper->grid.y;
    bind_arrays(launch, sweeper);
    if (sweeper->wgsl)
        TRY(arena_run(sweeper->wgsl->arena, add_text,
                      &(struct listing){sweeper->wgsl, body, sweeper->names}));
    if (!sweeper->device)
        return WEFT_OK;
    fill_uniform(launch);
    TRY(body_kernel(body, sweeper->device, &sweeper->kernel));
    return kernel_launch(sweeper->kernel, body->operands, sweeper->grid);
}
