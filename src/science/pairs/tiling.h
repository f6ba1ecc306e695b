/* Cutting the pairs to fit a device.
 *
 * A kernel writes a *cell* for each rectangle of so many rows and columns: an element of the
 * matrix, or the sums of a *block* of rows over a *strip* of columns. A *panel* of strips stays on
 * the device while blocks stream past it. With several panels, sums wait on the host for a *band*
 * of blocks. */
#ifndef WEFT_PAIRS_TILING_H
#define WEFT_PAIRS_TILING_H

#include "plan/stream.h"

struct demand {
    uint64_t rows, columns;
    uint64_t row_size, column_size; /* of a point's record */
    uint64_t block, strip;
    uint64_t cell_size;
    uint64_t waiting_size; /* on the host, for each block of a band */
    uint64_t most_pairs;   /* of one launch, unless a cell has more */
    bool same_records; /* the rows' are the columns', and a block of them is aligned for binding */
    bool in_place;     /* a CPU can write the cells of whole rows where they belong */
};

struct tiling {
    uint64_t panel, band; /* in columns and rows */
    uint64_t
        records; /* in a panel's buffer, which ends with a whole block if it serves as the rows */
    bool holds_rows; /* the one panel serves as the rows too, so only cells are streamed */
    uint64_t launches;
    uint64_t memory;
    uint64_t reserved;      /* of that, what is not the stream's */
    uint64_t launch_blocks; /* at most */
};

/* Needs no device. Fails, with the figures, if not even one cell fits. */
weft_status tiling_choose(const struct job *job, const struct demand *demand,
                          struct tiling *tiling);

/* The pairs of one band and one panel. */
struct region {
    uint64_t first_row, rows, first_column, columns;
};

/* Steps a region, which starts as all zero, through the panels of each band. False after the last.
 */
bool tiling_next(const struct demand *demand, const struct tiling *tiling, struct region *region);

enum { ARRAY_CELLS, ARRAY_RECORDS, PAIR_ARRAYS };

/* A stream of the region's blocks, without its callbacks. `place` is the cells' memory, where they
 * can be written in place. */
struct stream tiling_stream(const struct demand *demand, const struct tiling *tiling,
                            struct region region, void *place,
                            struct stream_array arrays[PAIR_ARRAYS]);

#endif
