#include "io/rounds.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/pool.h"

#include <stdatomic.h>
#include <string.h>

enum { SHORTEST_ROUND = 16, LONGEST_ROUND = 64 };

static size_t round_length(void) {
    return MIN(MAX(4 * pool_size(), SHORTEST_ROUND), LONGEST_ROUND);
}

struct round {
    const struct rounds *rounds;
    size_t previous, first, end;
    atomic_size_t next;
    weft_status status;
};

static void take_pieces(void *context, unsigned worker) {
    struct round *round = context;
    const struct rounds *rounds = round->rounds;
    if (worker == 0 && round->previous < round->first)
        round->status = rounds->finish(rounds->context, round->previous, round->first);
    for (size_t piece; (piece = round->next++) < round->end;)
        rounds->work(rounds->context, piece);
}

weft_status rounds_run(const struct rounds *rounds) {
    struct round round = {rounds};
    while (round.first < rounds->count) {
        round.next = round.first;
        round.end = MIN(round.first + round_length(), rounds->count);
        pool_run((unsigned)MIN(round.end - round.previous, pool_size()), take_pieces, &round);
        TRY(round.status);
        round.previous = round.first;
        round.first = round.end;
    }
    return rounds->count ? rounds->finish(rounds->context, round.previous, round.end) : WEFT_OK;
}

char *block_reserve(struct block *block, size_t size) {
    if (!block->bytes || size > block->capacity - block->size) {
        size_t capacity = 2 * block->size + size;
        char *larger = memory_alloc(capacity);
        if (!larger)
            return NULL;
        if (block->bytes)
            memcpy(larger, block->bytes, block->size);
        memory_free(block->bytes);
        *block = (struct block){larger, block->size, capacity};
    }
    return block->bytes + block->size;
}

struct writing {
    const struct pieces_of_text *pieces;
    struct file_writer *file;
    atomic_bool out_of_memory;
    struct block blocks[2 * LONGEST_ROUND]; /* one round is written while the next is formatted */
};

static struct block *block_of(struct writing *writing, size_t piece) {
    return &writing->blocks[piece % (2 * round_length())];
}

static void format_piece(void *context, size_t piece) {
    struct writing *writing = context;
    /* A copy, because neighbouring blocks share a cache line. */
    struct block block = *block_of(writing, piece);
    block.size = 0;
    if (!writing->pieces->format(writing->pieces->context, piece, &block))
        writing->out_of_memory = true;
    *block_of(writing, piece) = block;
}

static weft_status write_round(void *context, size_t first, size_t end) {
    struct writing *writing = context;
    if (writing->out_of_memory)
        return FAIL_MEMORY();
    for (size_t piece = first; piece < end; piece++) {
        const struct block *block = block_of(writing, piece);
        TRY(file_writer_write(writing->file, block->bytes, block->size));
    }
    writing->pieces->written(writing->pieces->context, first, end);
    return WEFT_OK;
}

weft_status rounds_write(const struct pieces_of_text *pieces, struct file_writer *file) {
    struct writing writing = {pieces, file};
    weft_status status =
        rounds_run(&(struct rounds){pieces->count, &writing, format_piece, write_round});
    for (size_t i = 0; i < COUNT_OF(writing.blocks); i++)
        memory_free(writing.blocks[i].bytes);
    return status;
}
