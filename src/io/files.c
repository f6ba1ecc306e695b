/* Opening and saving array files. */
#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "io/npy.h"
#include "weft/file.h"

#include <string.h>

struct weft_npy {
    struct file_contents contents;
    weft_array array;
};

static weft_status name_file(const char *path, weft_status status) {
    return status == WEFT_OK ? WEFT_OK : FAIL(status, "%s: %s", path, weft_last_error());
}

static weft_status load(weft_npy *file, const char *path) {
    TRY(file_map(path, &file->contents));
    TRY(name_file(path, npy_parse(file->contents.bytes, file->contents.size, &file->array)));
    if (file->contents.mapped)
        file->array.flags |= WEFT_ARRAY_MAPPED;
    return WEFT_OK;
}

weft_status weft_npy_open(const char *path, weft_npy **out_file) {
    REQUIRE(out_file);
    *out_file = NULL;
    REQUIRE(path);
    weft_npy *file = memory_zeroed(sizeof *file);
    if (!file)
        return FAIL_MEMORY();
    weft_status status = load(file, path);
    if (status == WEFT_OK)
        *out_file = file;
    else
        weft_npy_release(file);
    return status;
}

void weft_npy_release(weft_npy *file) {
    if (file)
        file_release(&file->contents);
    memory_free(file);
}

const weft_array *weft_npy_get_array(const weft_npy *file) {
    return file ? &file->array : NULL;
}

static weft_status write_elements(struct file_writer *writer, const weft_array *array) {
    enum { CHUNK_ELEMENTS = 1 << 16 };
    uint64_t count = weft_array_get_count(array);
    size_t size = weft_dtype_size(array->dtype);
    if (count && array_is_packed(array))
        return file_writer_write(writer, array_host_data(array), count * size);
    void *chunk = memory_alloc(MIN(count, CHUNK_ELEMENTS) * size);
    weft_status status = chunk ? WEFT_OK : FAIL_MEMORY();
    for (uint64_t first = 0; first < count && status == WEFT_OK; first += CHUNK_ELEMENTS) {
        uint64_t length = MIN(count - first, CHUNK_ELEMENTS);
        array_gather(array, first, length, chunk);
        status = file_writer_write(writer, chunk, length * size);
    }
    memory_free(chunk);
    return status;
}

static weft_status write_file(const weft_array_file *file, struct file_writer **out_writer) {
    TRY(file_writer_open(file->path, out_writer));
    if (file->format == WEFT_FILE_NPY) {
        struct npy_header header = npy_make_header(&file->array);
        TRY(file_writer_write(*out_writer, header.bytes, header.size));
    }
    TRY(write_elements(*out_writer, &file->array));
    return file_writer_finish(*out_writer);
}

static weft_status check_file(const weft_array_file *files, size_t index) {
    const weft_array_file *file = &files[index];
    if (!file->path)
        return FAIL(WEFT_ERROR_ARGUMENT, "file %zu has no path", index);
    if (file->format != WEFT_FILE_NPY && file->format != WEFT_FILE_RAW)
        return FAIL(WEFT_ERROR_ARGUMENT, "%s: %d is no file format", file->path, (int)file->format);
    for (size_t i = 0; i < index; i++)
        if (!strcmp(files[i].path, file->path))
            return FAIL(WEFT_ERROR_ARGUMENT, "%s is given for two arrays", file->path);
    return name_file(file->path, array_check_host(&file->array));
}

static weft_status write_all(const weft_array_file *files, size_t count,
                             struct file_writer **writers) {
    for (size_t i = 0; i < count; i++)
        TRY(write_file(&files[i], &writers[i]));
    for (size_t i = 0; i < count; i++)
        TRY(file_writer_commit(writers[i]));
    return WEFT_OK;
}

weft_status weft_array_save(const weft_array_file *files, size_t count) {
    if (count)
        REQUIRE(files);
    for (size_t i = 0; i < count; i++)
        TRY(check_file(files, i));
    struct file_writer **writers = memory_zeroed(count * sizeof(struct file_writer *));
    if (!writers)
        return FAIL_MEMORY();
    weft_status status = write_all(files, count, writers);
    for (size_t i = 0; i < count; i++)
        file_writer_release(writers[i]);
    memory_free(writers);
    return status;
}
