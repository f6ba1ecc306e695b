/* Work on the pieces of a long file, on all cores and a few megabytes at a time. */
#ifndef WEFT_IO_ROUNDS_H
#define WEFT_IO_ROUNDS_H

#include "base/file.h"

struct rounds {
    size_t count; /* of pieces */
    void *context;
    /* Called on any thread. */
    void (*work)(void *context, size_t piece);
    /* Called in order and on the calling thread, while the others work on the next round. */
    weft_status (*finish)(void *context, size_t first, size_t end);
};

weft_status rounds_run(const struct rounds *rounds);

/* The text of one piece. */
struct block {
    char *bytes;
    size_t size, capacity;
};

/* Returns the end of the text, with room for `size` more bytes, or NULL if memory ran out. */
char *block_reserve(struct block *block, size_t size);

struct pieces_of_text {
    size_t count;
    void *context;
    /* Fills an empty block, on any thread. False if memory ran out. */
    bool (*format)(void *context, size_t piece, struct block *block);
    /* These pieces are in the file. */
    void (*written)(void *context, size_t first, size_t end);
};

/* Formats the pieces in parallel, and writes them in order. */
weft_status rounds_write(const struct pieces_of_text *pieces, struct file_writer *file);

#endif
