#include "io/storage.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/array.h"

struct storage {
    struct storage *next;
    struct file_contents contents;
};

weft_status storage_add(struct storage **storage, weft_array *array) {
    struct storage *added = memory_zeroed(sizeof *added);
    if (!added)
        return FAIL_MEMORY();
    added->next = *storage;
    *storage = added;
    uint64_t size = array_packed_size(array);
    TRY(size <= SIZE_MAX / 2 ? file_scratch((size_t)size, &added->contents) : FAIL_MEMORY());
    array_attach(array, &added->contents, 0);
    return WEFT_OK;
}

void storage_release(struct storage *storage) {
    while (storage) {
        struct storage *next = storage->next;
        file_release(&storage->contents);
        memory_free(storage);
        storage = next;
    }
}

void array_attach(weft_array *array, const struct file_contents *contents, size_t offset) {
    array->data = contents->bytes + offset;
    array->flags = contents->mapped ? WEFT_ARRAY_MAPPED : 0;
}
