#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Larger requests cannot succeed, and sanitizers abort on them. */
static const size_t largest_request = (size_t)1 << (sizeof(size_t) > 4 ? 39 : 31);

void *memory_alloc(size_t size) {
    return size < largest_request ? malloc(MAX(size, 1)) : NULL;
}

void *memory_zeroed(size_t size) {
    return size < largest_request ? calloc(MAX(size, 1), 1) : NULL;
}

void *memory_resize(void *memory, size_t size) {
    return size < largest_request ? realloc(memory, MAX(size, 1)) : NULL;
}

void *memory_aligned(size_t size) {
    if (size >= largest_request)
        return NULL;
    return aligned_alloc(CACHE_LINE, round_up(MAX(size, 1), CACHE_LINE));
}

char *memory_copy(const void *bytes, size_t size) {
    char *copy = size < largest_request ? memory_alloc(size + 1) : NULL;
    if (copy) {
        if (size)
            memcpy(copy, bytes, size);
        copy[size] = '\0';
    }
    return copy;
}

void memory_free(void *memory) {
    free(memory);
}

void weft_free(void *memory) {
    memory_free(memory);
}
