/* Tables in CSV and TSV files, read in flat memory however long they are.
 *
 *     weft_table *table;
 *     weft_table_open("points.csv", NULL, &table);
 *     weft_operand columns[] = {{"x"}, {"y"}};
 *     weft_table_read(table, columns, 2);
 *     ...
 *     weft_table_release(table);
 *
 * weft_writer_add_table() writes one. A fault at a place in the file is WEFT_ERROR_FILE, with a
 * weft_last_diagnostic(). */
#ifndef WEFT_TABLE_H
#define WEFT_TABLE_H

#include "array.h"

/* The file is mapped, not copied, so it must not be changed in place while it is open. A table is
 * for one thread at a time. */
typedef struct weft_table weft_table;

/* What is left at zero is found from the file. */
typedef struct weft_table_options {
    size_t struct_size;
    /* Columns that the caller will look for. They tell the header from a title above it. */
    const char *const *expected;
    size_t expected_count;
    char delimiter;       /* ' ' stands for any run of spaces and tabs */
    char decimal_mark;    /* '.' or ',' */
    bool no_header;       /* the first row is data */
    uint64_t header_line; /* from 1 */
    /* The lines that hold the rows, which leaves out a row of units or of totals. */
    uint64_t first_line, last_line;
    /* Cells that mean NaN, besides the empty one, NA, N/A, null and their like. */
    const char *const *missing;
    size_t missing_count;
} weft_table_options;

typedef struct weft_table_info {
    uint64_t row_count; /* without blank rows */
    size_t column_count;
    /* In UTF-8. A column with no name of its own, or with that of another, is c1, c2 and so on. */
    const char *const *column_names;
    char delimiter;
    uint64_t header_line; /* 0 if there is no header */
} weft_table_info;

/* Finds the file's dialect, and checks the form of every row. `path` may name a pipe. */
WEFT_API weft_status weft_table_open(const char *path, const weft_table_options *options,
                                     weft_table **out_table);
WEFT_API void weft_table_release(weft_table *table);

/* Valid while the table is open. */
WEFT_API const weft_table_info *weft_table_get_info(const weft_table *table);

/* The column of that name, or else the only one that differs from it just in letter case. It is
 * WEFT_ERROR_ARGUMENT if there is none, and WEFT_ERROR_FILE if there are several. */
WEFT_API weft_status weft_table_find(const weft_table *table, const char *name, size_t *out_index);

/* Parses the named columns in one pass, and sets each one's array. The arrays are read-only and
 * valid while the table is open; long ones are mapped from scratch files.
 *
 * An array's dtype is given as WEFT_F64, or as WEFT_DTYPE_NONE for the first of bool, i64, u64 and
 * f64 that holds every cell of the column. A missing cell is NaN. */
WEFT_API weft_status weft_table_read(weft_table *table, weft_operand *columns, size_t count);

#endif
