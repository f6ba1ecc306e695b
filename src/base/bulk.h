/* Copying and filling memory, on as many threads as the size is worth. */
#ifndef WEFT_BASE_BULK_H
#define WEFT_BASE_BULK_H

#include "base/common.h"

/* The ranges do not overlap. */
void bulk_copy(void *to, const void *from, size_t size);

/* `size` is a multiple of 4, and `to` is aligned to that. */
void bulk_fill(void *to, uint32_t word, size_t size);

#endif
