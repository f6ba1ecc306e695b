#include "base/hash.h"

#include <string.h>

uint64_t hash_bytes(const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t hash = hash_mix(0, size);
    for (; size >= 8; size -= 8, at += 8) {
        uint64_t word;
        memcpy(&word, at, 8);
        hash = hash_mix(hash, word);
    }
    uint64_t rest = 0;
    for (size_t i = 0; i < size; i++)
        rest = rest << 8 | at[i];
    return hash_mix(hash, rest);
}

static void place(struct hash_index *index, struct hash_slot slot) {
    uint32_t at = slot.hash;
    while (index->slots[at & (index->capacity - 1)].id)
        at++;
    index->slots[at & (index->capacity - 1)] = slot;
    index->count++;
}

void hash_insert(struct arena *arena, struct hash_index *index, uint64_t hash, uint32_t id) {
    if (index->count >= index->capacity / 2) {
        struct hash_index larger = {.capacity = MAX(2 * index->capacity, 32)};
        larger.slots = ARENA_ARRAY(arena, struct hash_slot, larger.capacity);
        for (uint32_t i = 0; i < index->capacity; i++)
            if (index->slots[i].id)
                place(&larger, index->slots[i]);
        *index = larger;
    }
    place(index, (struct hash_slot){hash_probe(index, hash).hash, id});
}
