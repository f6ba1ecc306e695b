/* Hashing, and an index from hashes to the items of a list. Neither is cryptographic. */
#ifndef WEFT_BASE_HASH_H
#define WEFT_BASE_HASH_H

#include "base/arena.h"

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(const void *bytes, size_t size);

/* Maps hashes to nonzero ids. The caller keeps the items and compares them:
 *
 *     struct hash_probe probe = hash_probe(&index, hash);
 *     for (uint32_t id; (id = hash_next(&probe));)
 *         if (equal(items[id], wanted))
 *             return id;
 *     hash_insert(arena, &index, hash, new_id);
 *
 * All zero is an empty index. */
struct hash_index {
    struct hash_slot {
        uint32_t hash, id;
    } * slots;
    uint32_t count, capacity;
};

struct hash_probe {
    const struct hash_index *index;
    uint32_t hash, at;
};

static inline struct hash_probe hash_probe(const struct hash_index *index, uint64_t hash) {
    uint32_t folded = (uint32_t)(hash ^ hash >> 32);
    return (struct hash_probe){index, folded, folded};
}

/* The next id that was inserted with this hash, or 0. */
static inline uint32_t hash_next(struct hash_probe *probe) {
    const struct hash_index *index = probe->index;
    while (index->capacity) {
        struct hash_slot slot = index->slots[probe->at++ & (index->capacity - 1)];
        if (!slot.id || slot.hash == probe->hash)
            return slot.id;
    }
    return 0;
}

/* Puts another id in place of the one that hash_next() just gave. */
static inline void hash_replace(const struct hash_probe *probe, uint32_t id) {
    probe->index->slots[(probe->at - 1) & (probe->index->capacity - 1)].id = id;
}

void hash_insert(struct arena *arena, struct hash_index *index, uint64_t hash, uint32_t id);

#endif
