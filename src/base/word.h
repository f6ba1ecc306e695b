/* Eight bytes of text at a time, with the first in the lowest bits of a word. */
#ifndef WEFT_BASE_WORD_H
#define WEFT_BASE_WORD_H

#include "base/common.h"

#include <string.h>

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

static inline uint64_t word_little_endian(uint64_t word) {
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

static inline uint64_t word_load(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word_little_endian(word);
}

static inline void word_store(char *bytes, uint64_t word) {
    word = word_little_endian(word);
    memcpy(bytes, &word, sizeof word);
}

/* Zero if no byte is below `limit`, which is at most 128. Otherwise its lowest set bit is in the
 * first that is. */
static inline uint64_t word_find_below(uint64_t word, uint8_t limit) {
    return (word - EVERY_BYTE(limit)) & ~word & EVERY_BYTE(0x80);
}

/* The same for bytes that equal `byte`. */
static inline uint64_t word_find(uint64_t word, char byte) {
    return word_find_below(word ^ EVERY_BYTE(byte), 1);
}

/* The index of the first byte that is not zero. There must be one. */
static inline unsigned word_first(uint64_t word) {
    return (unsigned)__builtin_ctzll(word) / 8;
}

#endif
