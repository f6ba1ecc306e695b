/* Reading .npy files, and writing files that appear whole or not at all. */
#ifndef WEFT_FILE_H
#define WEFT_FILE_H

#include "table.h"

/* An open NumPy .npy file. It is mapped, not copied, so it must not be cut short meanwhile. */
typedef struct weft_npy weft_npy;

WEFT_API weft_status weft_npy_open(const char *path, weft_npy **out_file);
WEFT_API void weft_npy_release(weft_npy *file);

/* Read-only, and valid while the file is open. */
WEFT_API const weft_array *weft_npy_get_array(const weft_npy *file);

typedef enum weft_file_format {
    WEFT_FILE_NPY = 0,
    WEFT_FILE_RAW = 1, /* the elements alone, in C order and this machine's byte order */
    /* One element to a line. With several axes, one run of the last axis to a line, and a blank
     * line between matrices. */
    WEFT_FILE_TEXT = 2
} weft_file_format;

typedef struct weft_array_file {
    const char *path;
    weft_file_format format;
    weft_array array; /* in host memory */
} weft_array_file;

/* Writes each array to its file, through one weft_writer. */
WEFT_API weft_status weft_array_save(const weft_array_file *files, size_t count);

/* Files that are being written. No path changes until all of them are complete, so a path may be
 * that of an open input. What cannot be replaced, such as /dev/stdout or a pipe, is written to
 * directly. A writer is for one thread at a time. */
typedef struct weft_writer weft_writer;

WEFT_API weft_status weft_writer_create(weft_writer **out_writer);

/* Discards the files unless they were committed. */
WEFT_API void weft_writer_release(weft_writer *writer);

/* Starts a .npy file of the array's dtype and shape, and points the array at its elements, which
 * are zero, for the caller to fill. They are in Fortran order if the array's first stride is less
 * than its last, and else in C order. A large file is mapped, and its room on the disk is taken
 * now. The memory is valid until the commit.
 *
 * With a NULL `path`, the array gets scratch space that is never saved. */
WEFT_API weft_status weft_writer_map(weft_writer *writer, const char *path, weft_array *array);

/* Writes a host array now. */
WEFT_API weft_status weft_writer_add(weft_writer *writer, const weft_array_file *file);

typedef struct weft_table_file_options {
    size_t struct_size;
    /* A table to copy, in its own dialect, with the columns added to its right. A name that it has
     * already gets the ending _2, _3 and so on. */
    weft_table *source;
    char delimiter; /* where there is no source; default ',' */
} weft_table_file_options;

/* Writes host arrays now, as the columns of a table with a header. Their first axes are the rows.
 * An array of no axes is repeated on every row, and one of two gives columns NAME_1, NAME_2 and so
 * on. */
WEFT_API weft_status weft_writer_add_table(weft_writer *writer, const char *path,
                                           const weft_operand *columns, size_t count,
                                           const weft_table_file_options *options);

/* Puts every file in its place. Refuses if an earlier call on the writer failed. */
WEFT_API weft_status weft_writer_commit(weft_writer *writer);

#endif
