/* The uniform that compile_windowed() adds. */
#ifndef WEFT_COMPILER_WINDOW_WORDS_H
#define WEFT_COMPILER_WINDOW_WORDS_H

#include "base/common.h"

enum { MAX_WINDOWED_BINDINGS = 64 };

struct window_words {
    uint32_t base[4], grid[4]; /* the first workgroup of the launch, and the counts of the whole */
    /* For each binding that has a window, in their order. Both count elements. */
    struct {
        uint32_t first, whole_length, padding[2];
    } windows[MAX_WINDOWED_BINDINGS];
};

static inline uint32_t window_vectors(uint64_t windows) {
    return 2 + (uint32_t)__builtin_popcountll(windows);
}

#endif
