/* Opening .npy files. */
#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "io/npy.h"
#include "weft/file.h"

struct weft_npy {
    struct file_contents contents;
    weft_array array;
};

static weft_status load(weft_npy *file, const char *path) {
    TRY(file_map(path, &file->contents));
    weft_status status = npy_parse(file->contents.bytes, file->contents.size, &file->array);
    if (status != WEFT_OK)
        return FAIL(status, "%s: %s", path, weft_last_error());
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
