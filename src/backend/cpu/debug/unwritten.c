#include "backend/cpu/debug/unwritten.h"

#include <string.h>

static uint8_t *bytes_for(const struct backend_range *range) {
    return range->memory && range->memory->own ? (uint8_t *)range->memory->own + range->offset
                                               : NULL;
}

void unwritten_set(const struct backend_range *range, bool is_unwritten) {
    if (bytes_for(range))
        memset(bytes_for(range), is_unwritten, range->size);
}

void unwritten_follow(const struct command *command) {
    if (command->kind == COMMAND_FILL) {
        unwritten_set(&command->fill.range, false);
    } else if (command->kind == COMMAND_COPY) {
        uint8_t *to = bytes_for(&command->copy.to), *from = bytes_for(&command->copy.from);
        if (to && from)
            memcpy(to, from, command->copy.to.size);
        else
            unwritten_set(&command->copy.to, false);
    }
}

uint8_t *unwritten_in(const struct backend_range *range) {
    uint8_t *bytes = bytes_for(range);
    return bytes && memchr(bytes, 1, range->size) ? bytes : NULL;
}
