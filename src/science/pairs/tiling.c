#include "science/pairs/tiling.h"

#include "base/error.h"

/* Indices within a launch, and their differences, stay far inside 32 bits. */
enum { MOST_POINTS = 1 << 26, LARGEST_PANEL = 64 << 20, LARGEST_BAND = 16 << 20 };

struct stream tiling_stream(const struct demand *demand, const struct tiling *tiling,
                            struct region region, void *place,
                            struct stream_array arrays[PAIR_ARRAYS]) {
    bool in_place = demand->in_place && region.columns == demand->columns;
    arrays[ARRAY_RECORDS] = (struct stream_array){demand->block * demand->row_size, .read = true};
    arrays[ARRAY_CELLS] =
        (struct stream_array){divide_up(region.columns, demand->strip) * demand->cell_size,
                              .written = true, .host = in_place ? place : NULL};
    return (struct stream){.rows = divide_up(region.rows, demand->block),
                           .max_rows = tiling->launch_blocks,
                           .reserved = tiling->reserved,
                           .arrays = arrays,
                           .array_count = tiling->holds_rows ? 1 : PAIR_ARRAYS,
                           .scratch_output = true};
}

static uint64_t band_for(const struct job *job, const struct demand *demand, uint64_t panel) {
    if (panel == demand->columns || !demand->waiting_size)
        return demand->rows;
    uint64_t blocks = MIN(LARGEST_BAND, job->limits->budget / 8) / demand->waiting_size;
    return MIN(MAX(blocks, 1) * demand->block, demand->rows);
}

static weft_status try_panel(const struct job *job, const struct demand *demand, uint64_t strips,
                             struct tiling *tiling) {
    uint64_t panel = MIN(strips * demand->strip, demand->columns);
    bool holds_rows = demand->same_records && panel == demand->columns;
    uint64_t records = holds_rows ? round_up(panel, demand->block) : panel;
    uint64_t band = band_for(job, demand, panel), panel_size = records * demand->column_size;
    uint64_t largest = MIN(job->limits->max_binding_size, job->limits->max_buffer_size);
    if (panel_size > largest)
        return shortfall_refuse((struct shortfall){SHORT_OF_BINDING_SIZE, panel_size, largest},
                                job->label, job->placement.info->id);
    uint64_t blocks = MIN(demand->most_pairs / panel, MOST_POINTS) / demand->block;
    *tiling = (struct tiling){panel,
                              band,
                              records,
                              holds_rows,
                              .reserved = buffer_footprint(panel_size) * (job->on_cpu ? 1 : 2),
                              .launch_blocks = MIN(MAX(blocks, 1), job->limits->max_groups)};
    if (panel < demand->columns && job->on_cpu)
        tiling->reserved += divide_up(band, demand->block) * demand->waiting_size;
    struct stream_array arrays[PAIR_ARRAYS];
    struct stream stream =
        tiling_stream(demand, tiling, (struct region){0, band, 0, panel}, arrays, arrays);
    struct stream_shape shape;
    TRY(stream_measure(job, &stream, &shape));
    tiling->memory = shape.memory;
    tiling->launches =
        shape.chunks * divide_up(demand->rows, band) * divide_up(demand->columns, panel);
    return WEFT_OK;
}

weft_status tiling_choose(const struct job *job, const struct demand *demand,
                          struct tiling *tiling) {
    if (!demand->cell_size)
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: a pair's result cannot have 0 bytes", job->label);
    *tiling = (struct tiling){0};
    if (!demand->rows || !demand->columns)
        return WEFT_OK;
    uint64_t room = MIN(LARGEST_PANEL, job->limits->budget / 4);
    uint64_t columns = MIN(room / demand->column_size, demand->most_pairs / demand->block);
    uint64_t strips = columns >= demand->columns ? divide_up(demand->columns, demand->strip)
                                                 : MAX(columns / demand->strip, 1);
    for (;; strips = divide_up(strips, 2)) {
        weft_status status = try_panel(job, demand, strips, tiling);
        if (status == WEFT_OK || strips == 1)
            return status;
    }
}

bool tiling_next(const struct demand *demand, const struct tiling *tiling, struct region *region) {
    region->first_column += region->columns;
    if (region->first_column == demand->columns) {
        region->first_column = 0;
        region->first_row += region->rows;
    }
    region->rows = MIN(tiling->band, demand->rows - region->first_row);
    region->columns = MIN(tiling->panel, demand->columns - region->first_column);
    return region->rows && region->columns;
}
