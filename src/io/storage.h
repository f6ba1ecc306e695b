/* Scratch memory for arrays, which lasts as long as the table or writer that handed them out. */
#ifndef WEFT_IO_STORAGE_H
#define WEFT_IO_STORAGE_H

#include "base/file.h"
#include "weft/array.h"

/* A list; NULL is empty. */
struct storage;

/* Gives a packed array zeroed memory, which is a mapped file if it is large. */
weft_status storage_add(struct storage **storage, weft_array *array);
void storage_release(struct storage *storage);

/* Points a packed array at the elements that start `offset` bytes into `contents`. */
void array_attach(weft_array *array, const struct file_contents *contents, size_t offset);

#endif
