#include "runtime/timings.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct weft_timings {
    struct arena arena;
    LIST(weft_timing) rows;
    struct hash_index index;
};

weft_status timings_start(weft_timings **out_table) {
    *out_table = memory_zeroed(sizeof **out_table);
    return *out_table ? WEFT_OK : FAIL_MEMORY();
}

void weft_timings_release(weft_timings *timings) {
    if (timings)
        arena_free(&timings->arena);
    memory_free(timings);
}

struct search {
    weft_timings *table;
    const char *name;
    uint32_t id; /* the row's index, plus 1 */
};

static void find_or_add(void *context) {
    struct search *search = context;
    weft_timings *table = search->table;
    size_t length = strlen(search->name);
    uint64_t hash = hash_bytes(search->name, length);
    struct hash_probe probe = hash_probe(&table->index, hash);
    while ((search->id = hash_next(&probe)))
        if (!strcmp(table->rows.items[search->id - 1].name, search->name))
            return;
    weft_timing row = {arena_copy(&table->arena, search->name, length)};
    LIST_PUSH(&table->arena, &table->rows, row);
    hash_insert(&table->arena, &table->index, hash, search->id = table->rows.count);
}

weft_status timings_find(weft_timings *table, const char *name, uint32_t *out_row) {
    struct search search = {table, name};
    TRY(arena_run(&table->arena, find_or_add, &search));
    *out_row = search.id - 1;
    return WEFT_OK;
}

const char *timings_count(weft_timings *table, uint32_t row, double seconds) {
    weft_timing *timing = &table->rows.items[row];
    timing->shortest = timing->count++ ? MIN(timing->shortest, seconds) : seconds;
    timing->longest = MAX(timing->longest, seconds);
    timing->seconds += seconds;
    return timing->name;
}

static int most_time_first(const void *a, const void *b) {
    const weft_timing *first = a, *second = b;
    if (first->seconds != second->seconds)
        return first->seconds > second->seconds ? -1 : 1;
    return (first->count < second->count) - (first->count > second->count);
}

void timings_sort(weft_timings *table) {
    if (table->rows.count)
        qsort(table->rows.items, table->rows.count, sizeof(weft_timing), most_time_first);
    /* Those of steps that could not be submitted. */
    while (table->rows.count && !LIST_LAST(&table->rows).count)
        table->rows.count--;
}

const weft_timing *weft_timings_get(const weft_timings *timings, size_t index) {
    return timings && index < timings->rows.count ? &timings->rows.items[index] : NULL;
}
