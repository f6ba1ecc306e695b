#include "backend/cpu/debug/shadow.h"

#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

weft_status shadow_create(struct shadow *shadow, uint64_t size, unsigned cell_shift,
                          bool is_shared) {
    uint64_t run_count = divide_up(size, (uint64_t)RUN_CELLS << cell_shift);
    *shadow = (struct shadow){memory_zeroed(run_count * sizeof(struct run)),
                              memory_alloc(run_count * RUN_CELLS * sizeof(struct cell)), run_count,
                              cell_shift, .is_shared = is_shared};
    if (shadow->runs && shadow->cells)
        return WEFT_OK;
    return FAIL(WEFT_ERROR_MEMORY, "out of host memory to sanitize a variable of %" PRIu64 " bytes",
                size);
}

void shadow_clear(struct shadow *shadow) {
    if (shadow->is_touched)
        memset(shadow->runs, 0, shadow->run_count * sizeof *shadow->runs);
    shadow->is_touched = shadow->is_written = false;
}

void shadow_free(const struct shadow *shadow) {
    memory_free(shadow->runs);
    memory_free(shadow->cells);
}

static inline bool same_group(const struct touch *touch, mark a, mark b) {
    return !((a ^ b) >> touch->group_shift);
}

static inline bool is_unordered(const struct touch *touch, mark now, mark then, uint32_t epoch) {
    return then && mark_invocation(then ^ now) &&
           (epoch == touch->epoch || !same_group(touch, now, then));
}

/* The second read is of the first's workgroup and epoch, or else of another workgroup, and then one
 * of the two races with any write. */
static inline mark find_rival(const struct touch *touch, const struct cell *cell, mark now) {
    if (is_unordered(touch, now, cell->write, cell->write_epoch))
        return cell->write;
    for (int i = 0; touch->writes && i < 2; i++)
        if (is_unordered(touch, now, cell->reads[i], cell->read_epoch))
            return cell->reads[i];
    return 0;
}

static inline void note(const struct touch *touch, struct cell *cell, mark now) {
    mark *reads = cell->reads;
    if (touch->writes) {
        *cell = (struct cell){now, .write_epoch = touch->epoch};
    } else if (reads[0] && !same_group(touch, reads[0], now)) {
        if (!reads[1] || same_group(touch, reads[0], reads[1]))
            reads[1] = now;
    } else if (!reads[0] || cell->read_epoch != touch->epoch) {
        reads[0] = now;
        reads[1] = same_group(touch, reads[1], now) ? 0 : reads[1];
        cell->read_epoch = touch->epoch;
    } else if (!reads[1] && mark_invocation(reads[0] ^ now)) {
        reads[1] = now;
    }
}

static mark moved_on(mark made, uint64_t lanes) {
    return made ? made + (lanes << PROBE_BITS) : 0;
}

static void set_apart(struct run *run, struct cell *cells) {
    struct cell first = run->first;
    for (unsigned i = 0; i < RUN_CELLS; i++)
        cells[i] = (struct cell){moved_on(first.write, i),
                                 {moved_on(first.reads[0], i), moved_on(first.reads[1], i)},
                                 first.write_epoch,
                                 first.read_epoch};
    run->apart = true;
}

/* A thread holds one run at a time, for as long as its lanes stay in it. */
static inline void hold(const struct shadow *shadow, struct run **held, struct run *run) {
    if (!shadow->is_shared || *held == run)
        return;
    if (*held)
        atomic_store_explicit(&(*held)->busy, false, memory_order_release);
    while (run && atomic_exchange_explicit(&run->busy, true, memory_order_acquire))
        continue;
    *held = run;
}

static bool covers_a_run(const struct shadow *shadow, const struct touch *touch, uint32_t lane) {
    const uint32_t *offsets = touch->offsets + lane, *active = touch->active + lane;
    uint32_t size = touch->size, differences = 0, expected = offsets[0];
    if (touch->lanes - lane < RUN_CELLS || size != 1u << shadow->cell_shift ||
        offsets[0] & (size * RUN_CELLS - 1))
        return false;
    for (unsigned i = 0; i < RUN_CELLS; i++, expected += size)
        differences |= (offsets[i] ^ expected) | ~active[i];
    return !differences;
}

/* Returns false if its cells must be gone through one by one. */
static bool touch_run(const struct shadow *shadow, const struct touch *touch, uint32_t lane,
                      struct run **held) {
    struct run *run = &shadow->runs[(touch->offsets[lane] >> shadow->cell_shift) / RUN_CELLS];
    mark now = moved_on(touch->first, lane);
    hold(shadow, held, run);
    if (run->apart || find_rival(touch, &run->first, now))
        return false;
    note(touch, &run->first, now);
    return true;
}

static inline void touch_cells(const struct shadow *shadow, const struct touch *touch,
                               uint32_t lane, struct run **held) {
    uint32_t offset = touch->offsets[lane];
    uint64_t index = offset >> shadow->cell_shift;
    uint64_t end = index + (touch->size >> shadow->cell_shift);
    mark now = touch->first + ((mark)lane << PROBE_BITS), rival = 0;
    do {
        struct run *run = &shadow->runs[index / RUN_CELLS];
        hold(shadow, held, run);
        if (!run->apart)
            set_apart(run, &shadow->cells[index / RUN_CELLS * RUN_CELLS]);
        rival = rival ? rival : find_rival(touch, &shadow->cells[index], now);
        note(touch, &shadow->cells[index], now);
    } while (++index < end);
    if (rival)
        touch->report(touch->context, now, rival, offset);
}

void shadow_touch(struct shadow *given_shadow, const struct touch *given_touch) {
    given_shadow->is_touched = true;
    given_shadow->is_written |= given_touch->writes;
    /* Copies, which the compiler knows that no cell overlaps. */
    const struct shadow shadow = *given_shadow;
    const struct touch touch = *given_touch;
    struct run *held = NULL;
    uint64_t last_offset = UINT64_MAX;
    uint32_t repeats = 0;
    for (uint32_t first = 0; first < touch.lanes; first += RUN_CELLS) {
        if (covers_a_run(&shadow, &touch, first) && touch_run(&shadow, &touch, first, &held))
            continue;
        for (uint32_t lane = first; lane < MIN(first + RUN_CELLS, touch.lanes); lane++) {
            if (!touch.active[lane])
                continue;
            repeats = touch.offsets[lane] == last_offset ? repeats + 1 : 0;
            last_offset = touch.offsets[lane];
            /* A third reader in one gang shows nothing that the first two have not. */
            if (touch.writes || repeats < 2)
                touch_cells(&shadow, &touch, lane, &held);
        }
    }
    hold(&shadow, &held, NULL);
}
