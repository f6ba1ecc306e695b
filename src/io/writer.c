/* Files that appear together: arrays, tables, and .npy files that the caller fills. */
#include "weft/file.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/npy.h"
#include "io/save.h"
#include "io/storage.h"
#include "io/table/write.h"

#include <string.h>

struct pending {
    struct pending *next;
    struct file_writer *file;
};

struct weft_writer {
    struct pending *files;
    struct storage *scratch;
    bool closed; /* by a failure or a commit */
};

weft_status weft_writer_create(weft_writer **out_writer) {
    REQUIRE(out_writer);
    *out_writer = memory_zeroed(sizeof **out_writer);
    return *out_writer ? WEFT_OK : FAIL_MEMORY();
}

void weft_writer_release(weft_writer *writer) {
    if (!writer)
        return;
    while (writer->files) {
        struct pending *pending = writer->files;
        writer->files = pending->next;
        file_writer_release(pending->file);
        memory_free(pending);
    }
    storage_release(writer->scratch);
    memory_free(writer);
}

/* The writer stays closed unless the step reaches end_step() with WEFT_OK. */
static weft_status begin_step(weft_writer *writer) {
    REQUIRE(writer);
    if (writer->closed)
        return FAIL(WEFT_ERROR_ARGUMENT, "the writer has failed or been committed");
    writer->closed = true;
    return WEFT_OK;
}

static weft_status end_step(weft_writer *writer, weft_status status) {
    writer->closed = status != WEFT_OK;
    return status;
}

static weft_status start_file(weft_writer *writer, const char *path,
                              struct file_writer **out_file) {
    REQUIRE(path);
    struct pending *added = memory_zeroed(sizeof *added), **link = &writer->files;
    if (!added)
        return FAIL_MEMORY();
    while (*link)
        link = &(*link)->next;
    *link = added;
    TRY(file_writer_open(path, &added->file));
    for (const struct pending *other = writer->files; other != added; other = other->next)
        if (file_writers_collide(other->file, added->file))
            return FAIL(WEFT_ERROR_ARGUMENT, "%s is given for two arrays", path);
    *out_file = added->file;
    return WEFT_OK;
}

static weft_status map_npy(weft_writer *writer, const char *path, weft_array *array,
                           bool fortran_order) {
    struct npy_header header = npy_make_header(array, fortran_order);
    uint64_t size = header.size + array_packed_size(array);
    if (size > SIZE_MAX / 2)
        return FAIL(WEFT_ERROR_MEMORY, "%s would be too large to map", path);
    struct file_writer *file;
    struct file_contents contents;
    TRY(start_file(writer, path, &file));
    TRY(file_writer_map(file, (size_t)size, &contents));
    memcpy(contents.bytes, header.bytes, header.size);
    array_attach(array, &contents, header.size);
    return WEFT_OK;
}

weft_status weft_writer_map(weft_writer *writer, const char *path, weft_array *array) {
    TRY(begin_step(writer));
    REQUIRE(array);
    weft_array packed = {.dtype = array->dtype};
    TRY(weft_array_set_shape(&packed, array->rank, array->shape));
    bool fortran_order = array->rank > 1 && array->strides[0] < array->strides[array->rank - 1];
    if (fortran_order)
        npy_set_fortran_strides(&packed);
    TRY(path ? map_npy(writer, path, &packed, fortran_order)
             : storage_add(&writer->scratch, &packed));
    *array = packed;
    return end_step(writer, WEFT_OK);
}

static weft_status check_file(const weft_array_file *file) {
    REQUIRE(file);
    REQUIRE(file->path);
    if ((unsigned)file->format > WEFT_FILE_TEXT)
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: %d is no file format", file->path, (int)file->format);
    weft_status status = array_check_host(&file->array);
    return status == WEFT_OK ? WEFT_OK : FAIL(status, "%s: %s", file->path, weft_last_error());
}

weft_status weft_writer_add(weft_writer *writer, const weft_array_file *file) {
    TRY(begin_step(writer));
    TRY(check_file(file));
    struct file_writer *started;
    TRY(start_file(writer, file->path, &started));
    return end_step(writer, array_save(started, &file->array, file->format));
}

weft_status weft_writer_add_table(weft_writer *writer, const char *path,
                                  const weft_operand *columns, size_t count,
                                  const weft_table_file_options *options) {
    TRY(begin_step(writer));
    if (count)
        REQUIRE(columns);
    weft_table_file_options own;
    TRY(options_read(&own, sizeof own, options));
    struct file_writer *started;
    TRY(start_file(writer, path, &started));
    return end_step(writer, table_write(started, columns, count, &own));
}

weft_status weft_writer_commit(weft_writer *writer) {
    TRY(begin_step(writer));
    for (const struct pending *pending = writer->files; pending; pending = pending->next)
        TRY(file_writer_finish(pending->file));
    for (const struct pending *pending = writer->files; pending; pending = pending->next)
        TRY(file_writer_commit(pending->file));
    return WEFT_OK;
}

weft_status weft_array_save(const weft_array_file *files, size_t count) {
    if (count)
        REQUIRE(files);
    weft_writer *writer;
    TRY(weft_writer_create(&writer));
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = weft_writer_add(writer, &files[i]);
    if (status == WEFT_OK)
        status = weft_writer_commit(writer);
    weft_writer_release(writer);
    return status;
}
