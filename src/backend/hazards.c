#include "backend/hazards.h"

size_t command_use_count(const struct command *command) {
    if (command->kind == COMMAND_DISPATCH)
        return command->dispatch.entry->binding_count;
    return command->kind == COMMAND_COPY ? 2 : 1;
}

static struct memory_use use_of(const struct backend_range *range, bool writes) {
    return (struct memory_use){range->memory, range->offset, range->size, writes};
}

struct memory_use command_use(const struct command *command, size_t index) {
    if (command->kind == COMMAND_DISPATCH)
        return use_of(&command->dispatch.bindings[index],
                      command->dispatch.entry->bindings[index]->writable);
    if (command->kind == COMMAND_COPY)
        return index ? use_of(&command->copy.from, false) : use_of(&command->copy.to, true);
    return use_of(&command->zero, true);
}

static bool clashes(const struct hazards *hazards, struct memory_use use) {
    for (size_t i = 0; use.memory && i < hazards->count; i++) {
        const struct memory_use *earlier = &hazards->uses[i];
        if (earlier->memory == use.memory && (earlier->writes || use.writes) &&
            ranges_overlap(earlier->offset, earlier->size, use.offset, use.size))
            return true;
    }
    return false;
}

/* Uses of one kind that touch become one, so that a shared input or a run of slices takes one
 * place. */
static void remember(struct hazards *hazards, struct memory_use use) {
    for (size_t i = 0; i < hazards->count; i++) {
        struct memory_use *earlier = &hazards->uses[i];
        uint64_t end = use.offset + use.size, earlier_end = earlier->offset + earlier->size;
        if (earlier->memory == use.memory && earlier->writes == use.writes &&
            earlier->offset <= end && use.offset <= earlier_end) {
            earlier->offset = MIN(earlier->offset, use.offset);
            earlier->size = MAX(earlier_end, end) - earlier->offset;
            return;
        }
    }
    if (hazards->count < HAZARDS_REMEMBERED)
        hazards->uses[hazards->count++] = use;
    else
        hazards->forgot = true;
}

bool hazards_add(struct hazards *hazards, const struct command *command) {
    size_t count = command_use_count(command);
    bool barrier = hazards->forgot;
    for (size_t i = 0; i < count && !barrier; i++)
        barrier = clashes(hazards, command_use(command, i));
    if (barrier)
        hazards_clear(hazards);
    for (size_t i = 0; i < count && !hazards->forgot; i++) {
        struct memory_use use = command_use(command, i);
        if (use.memory)
            remember(hazards, use);
    }
    return barrier;
}
