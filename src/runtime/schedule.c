#include "runtime/schedule.h"

#include "base/hash.h"

/* A buffer with more distinct ranges than this is treated as one, to keep the time linear. */
enum { MOST_ACCESSES = 512 };

struct access {
    uint64_t start, size;
    uint32_t wave;
    bool writes;
};

/* The accesses to one buffer that a later step may have to wait for. */
struct history {
    const weft_buffer *owner;
    LIST(struct access) accesses;
    uint32_t first_wave; /* after those that have been forgotten */
};

struct scheduler {
    struct arena *arena;
    LIST(struct history) histories;
    struct hash_index index;
};

static struct history *history_of(struct scheduler *s, const struct use *use) {
    const weft_buffer *owner = use_owner(use);
    uint64_t hash = hash_mix(0, (uintptr_t)owner);
    struct hash_probe probe = hash_probe(&s->index, hash);
    for (uint32_t id; (id = hash_next(&probe));)
        if (s->histories.items[id - 1].owner == owner)
            return &s->histories.items[id - 1];
    LIST_PUSH(s->arena, &s->histories, (struct history){owner});
    hash_insert(s->arena, &s->index, hash, s->histories.count);
    return &LIST_LAST(&s->histories);
}

static uint32_t earliest_wave(const struct history *history, const struct use *use) {
    uint32_t wave = history->first_wave;
    uint64_t start = use_start(use);
    LIST_FOR (i, &history->accesses) {
        const struct access *earlier = &history->accesses.items[i];
        if ((earlier->writes || use->writes) &&
            ranges_overlap(earlier->start, earlier->size, start, use->size))
            wave = MAX(wave, earlier->wave + 1);
    }
    return wave;
}

/* Whether whatever must wait for `earlier` must also wait at least as long for `later`. */
static bool hides(const struct access *later, const struct access *earlier) {
    return (later->writes || !earlier->writes) && later->wave >= earlier->wave &&
           later->start <= earlier->start &&
           earlier->start + earlier->size <= later->start + later->size;
}

static void remember(struct arena *arena, struct history *history, struct access access) {
    uint32_t kept = 0;
    bool hidden = false;
    LIST_FOR (i, &history->accesses) {
        struct access earlier = history->accesses.items[i];
        if (earlier.writes == access.writes && earlier.wave == access.wave &&
            earlier.start + earlier.size == access.start) {
            access.start = earlier.start;
            access.size += earlier.size;
            hidden = false;
        }
        if (!hides(&access, &earlier)) {
            hidden |= hides(&earlier, &access);
            history->accesses.items[kept++] = earlier;
        }
    }
    history->accesses.count = kept;
    if (kept == MOST_ACCESSES) {
        LIST_FOR (i, &history->accesses)
            history->first_wave = MAX(history->first_wave, history->accesses.items[i].wave + 1);
        history->accesses.count = 0;
        hidden = false;
    }
    if (!hidden)
        LIST_PUSH(arena, &history->accesses, access);
}

const uint32_t *schedule_waves(struct arena *arena, const struct step *steps, uint32_t count) {
    uint32_t *waves = ARENA_ARRAY(arena, uint32_t, count);
    struct scheduler s = {arena};
    for (uint32_t i = 0; i < count; i++) {
        const struct use *uses = steps[i].uses, *end = uses + steps[i].use_count;
        for (const struct use *use = uses; use < end; use++) {
            uint32_t earliest = use->root ? earliest_wave(history_of(&s, use), use) : 0;
            waves[i] = MAX(waves[i], earliest);
        }
        for (const struct use *use = uses; use < end; use++)
            if (use->root)
                remember(arena, history_of(&s, use),
                         (struct access){use_start(use), use->size, waves[i], use->writes});
    }
    return waves;
}
