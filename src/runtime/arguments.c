/* Checking a kernel's arguments, and making a step of them. Nothing here allocates. */
#include "base/error.h"
#include "runtime/step.h"

#include <inttypes.h>
#include <string.h>

static weft_status check_buffer_range(const weft_kernel *kernel, const char *name,
                                      const struct kernel_operand *operand, uint64_t total) {
    const weft_device *home = operand->buffer->device;
    if (home != kernel->device)
        return FAIL(
            WEFT_ERROR_ARGUMENT,
            "the buffer for '%s' belongs to another device handle (%s) than the kernel (%s)", name,
            home->info.id, kernel->device->info.id);
    if (!range_fits(operand->offset, operand->size, total))
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "'%s' is bound to %" PRIu64 " bytes at offset %" PRIu64
                    ", past the end of its buffer of %" PRIu64 " bytes",
                    name, operand->size, operand->offset, operand->buffer->size);
    return WEFT_OK;
}

static weft_status check_alignment(const char *name, const struct kernel_operand *operand,
                                   uint64_t alignment) {
    uint64_t offset = operand->offset;
    bool in_view = operand->buffer && buffer_root(operand->buffer, &offset) != operand->buffer;
    if ((offset + (operand->buffer ? 0 : (uintptr_t)operand->host)) & (alignment - 1))
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "'%s' is bound at offset %" PRIu64 "%s, which is not a multiple of %" PRIu64,
                    name, offset, in_view ? " of the view's buffer" : "", alignment);
    return WEFT_OK;
}

static weft_status check_size(const weft_device *device, const weft_binding *binding,
                              uint64_t size) {
    if (size < binding->type->size)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "the buffer for '%s' is too short: it has %" PRIu64
                    " bytes, and %s needs at least %" PRIu64,
                    binding->name, size, binding->type->name, binding->type->size);
    if (size > device->info.max_binding_size)
        return FAIL(WEFT_ERROR_UNSUPPORTED,
                    "'%s' is bound to %" PRIu64 " bytes, but %s allows %" PRIu64 " in one binding",
                    binding->name, size, device->info.id, device->info.max_binding_size);
    return WEFT_OK;
}

/* A CPU needs no more than that each scalar is aligned. */
static uint64_t operand_alignment(const weft_device *device, const weft_type *type) {
    if (!device_is_cpu(device))
        return device->info.binding_alignment;
    return type->dtype ? weft_dtype_size(type->dtype) : MIN(type->align, sizeof(uint64_t));
}

static weft_status check_operand(const weft_kernel *kernel, size_t index,
                                 const struct kernel_operand *operand) {
    const weft_binding *binding = kernel->entry.bindings[index];
    bool by_value = kernel->by_value[index];
    bool host_allowed = by_value || device_is_cpu(kernel->device);
    if (operand->buffer ? by_value : !operand->host || !host_allowed)
        return FAIL(WEFT_ERROR_ARGUMENT, "'%s' must be bound to %s", binding->name,
                    by_value ? "host memory" : "a buffer");
    if (operand->buffer)
        TRY(check_buffer_range(kernel, binding->name, operand, operand->buffer->padded_size));
    if (by_value)
        return WEFT_OK;
    return check_alignment(binding->name, operand,
                           operand_alignment(kernel->device, binding->type));
}

static struct backend_range range_of(const struct kernel_operand *operand) {
    if (operand->buffer)
        return buffer_range(operand->buffer, operand->offset, operand->size);
    return (struct backend_range){.host = (char *)operand->host + operand->offset,
                                  .size = operand->size};
}

/* An invocation's id is a u32 on each axis. */
static weft_status check_grid(const weft_kernel *kernel, const uint32_t grid[3]) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t threads = kernel->entry.workgroup_size[axis];
        if ((uint64_t)grid[axis] * threads > (uint64_t)UINT32_MAX + 1)
            return FAIL(WEFT_ERROR_ARGUMENT,
                        "%" PRIu32 " workgroups of %" PRIu32
                        " threads along %c are more than the 2^32 that ids can number",
                        grid[axis], threads, "xyz"[axis]);
    }
    return WEFT_OK;
}

static void size_part(const weft_device *device, struct command *command) {
    for (int axis = 0; axis < 3; axis++)
        command->dispatch.groups[axis] =
            MIN(command->dispatch.grid[axis] - command->dispatch.base[axis],
                device->limits.max_groups[axis]);
}

bool command_next_part(const weft_device *device, struct command *command) {
    for (int axis = 0; command->kind == COMMAND_DISPATCH && axis < 3; axis++) {
        uint32_t *base = &command->dispatch.base[axis];
        *base += command->dispatch.groups[axis];
        if (*base < command->dispatch.grid[axis]) {
            size_part(device, command);
            return true;
        }
        *base = 0;
    }
    return false;
}

/* The operands have been checked, except for their sizes. */
static weft_status make_step(struct step *step, weft_kernel *kernel,
                             const struct kernel_operand *operands, weft_grid groups) {
    struct kernel_operand prints;
    for (size_t i = 0; i < kernel->bound.binding_count; i++) {
        const weft_binding *binding = kernel->bound.bindings[i];
        const struct kernel_operand *operand = &operands[i];
        if (i == kernel->entry.binding_count) {
            weft_buffer *buffer = kernel->device->prints.buffer;
            prints = (struct kernel_operand){buffer, .size = buffer->size};
            operand = &prints;
        }
        TRY(check_size(kernel->device, binding, operand->size));
        kernel->ranges[i] = range_of(operand);
        kernel->lengths[i] = ir_runtime_length(binding->type, operand->size);
        kernel->uses[i] =
            use_of(operand->buffer, operand->offset, operand->size, binding->writable);
    }
    step->command = (struct command){COMMAND_DISPATCH,
                                     .dispatch = {kernel->native, kernel->ranges, kernel->lengths,
                                                  .grid = {groups.x, groups.y, groups.z},
                                                  .entry = &kernel->bound}};
    step->kernel = kernel;
    step->uses = kernel->uses;
    step->use_count = kernel->bound.binding_count;
    step->empty = !groups.x || !groups.y || !groups.z;
    size_part(kernel->device, &step->command);
    return step->empty ? WEFT_OK : check_grid(kernel, step->command.dispatch.grid);
}

weft_status step_from_operands(struct step *step, weft_kernel *kernel,
                               const struct kernel_operand *operands, weft_grid groups) {
    for (size_t i = 0; i < kernel->entry.binding_count; i++)
        TRY(check_operand(kernel, i, &operands[i]));
    return make_step(step, kernel, operands, groups);
}

/* Returns `count` if there is none. The search starts at `guess`, which is right at once for a
 * caller who gives arguments in the order of the source. */
static size_t find_binding(const weft_binding *const *bindings, size_t count, const char *name,
                           size_t guess) {
    for (size_t tried = 0, at = guess; tried < count; tried++, at++) {
        at = at < count ? at : 0;
        if (!strcmp(bindings[at]->name, name))
            return at;
    }
    return count;
}

static weft_status refuse_duplicate(const char *name) {
    return FAIL(WEFT_ERROR_ARGUMENT, "'%s' is bound twice", name);
}

/* For an argument that the entry point does not use. */
static weft_status check_spare(const weft_kernel *kernel, const weft_argument *arguments,
                               size_t index) {
    const weft_module_info *module = weft_module_get_info(kernel->recipe.module);
    const char *name = arguments[index].name;
    for (size_t i = 0; i < index; i++)
        if (!strcmp(arguments[i].name, name))
            return refuse_duplicate(name);
    if (find_binding(module->bindings, module->binding_count, name, index) < module->binding_count)
        return WEFT_OK;
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < module->binding_count; i++)
        suggestion_consider(&suggestion, module->bindings[i]->name);
    error_set("the module has no storage or uniform variable '%s'", name);
    if (suggestion.best)
        error_set("%s; did you mean '%s'?", weft_last_error(), suggestion.best);
    return WEFT_ERROR_ARGUMENT;
}

static weft_status read_argument(const weft_kernel *kernel, const weft_argument *argument,
                                 struct kernel_operand *operand) {
    if (!argument->buffer)
        return FAIL(WEFT_ERROR_ARGUMENT, "the buffer for '%s' is NULL", argument->name);
    uint64_t total = argument->buffer->size, offset = argument->offset;
    uint64_t size = argument->size || offset > total ? argument->size : total - offset;
    *operand = (struct kernel_operand){argument->buffer, NULL, offset, size};
    TRY(check_buffer_range(kernel, argument->name, operand, total));
    return check_alignment(argument->name, operand, kernel->device->info.binding_alignment);
}

static weft_status bind_argument(weft_kernel *kernel, const weft_argument *arguments,
                                 size_t index) {
    const weft_entry *entry = &kernel->entry;
    const char *name = arguments[index].name;
    if (!name)
        return FAIL(WEFT_ERROR_ARGUMENT, "argument %zu has no name", index);
    size_t position = find_binding(entry->bindings, entry->binding_count, name, index);
    if (position == entry->binding_count) {
        struct kernel_operand unused;
        TRY(check_spare(kernel, arguments, index));
        return read_argument(kernel, &arguments[index], &unused);
    }
    if (kernel->operands[position].buffer)
        return refuse_duplicate(name);
    return read_argument(kernel, &arguments[index], &kernel->operands[position]);
}

static bool overlap(const struct kernel_operand *a, const struct kernel_operand *b) {
    if (!a->buffer || !b->buffer)
        return false;
    struct use first = use_of(a->buffer, a->offset, a->size, true);
    struct use second = use_of(b->buffer, b->offset, b->size, true);
    return uses_overlap(&first, &second);
}

static weft_status check_bound_alone(const weft_kernel *kernel, size_t index) {
    const weft_entry *entry = &kernel->entry;
    const weft_binding *binding = entry->bindings[index];
    if (!kernel->operands[index].buffer)
        return FAIL(WEFT_ERROR_ARGUMENT, "missing buffer for '%s' (%s), which '%s' uses",
                    binding->name, binding->type->name, entry->name);
    for (size_t i = 0; binding->writable && i < entry->binding_count; i++)
        if (i != index && overlap(&kernel->operands[index], &kernel->operands[i]))
            return FAIL(WEFT_ERROR_ARGUMENT,
                        "'%s' is writable, and overlaps '%s' in the buffer that both are bound to",
                        binding->name, entry->bindings[i]->name);
    return WEFT_OK;
}

weft_status step_from_arguments(struct step *step, weft_kernel *kernel,
                                const weft_argument *arguments, size_t count, weft_buffer *grid,
                                weft_grid groups) {
    size_t bindings = kernel->entry.binding_count;
    if (count && !arguments)
        return FAIL(WEFT_ERROR_ARGUMENT, "`arguments` is NULL, but their count is %zu", count);
    for (size_t i = 0; i < bindings; i++)
        kernel->operands[i].buffer = NULL;
    if (grid)
        kernel->operands[bindings - 1] = (struct kernel_operand){grid, .size = grid->size};
    for (size_t i = 0; i < count; i++)
        TRY(bind_argument(kernel, arguments, i));
    for (size_t i = 0; i < bindings; i++)
        TRY(check_bound_alone(kernel, i));
    return make_step(step, kernel, kernel->operands, groups);
}
