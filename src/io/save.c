#include "io/save.h"

#include "io/element.h"
#include "io/npy.h"
#include "io/rounds.h"

enum { ELEMENTS_IN_PIECE = 16384 };

struct saving {
    const weft_array *array;
    uint64_t count;
    size_t element_size;
};

static uint64_t first_element(const struct saving *saving, size_t piece) {
    return MIN((uint64_t)piece * ELEMENTS_IN_PIECE, saving->count);
}

static bool pack_piece(void *context, size_t piece, struct block *block) {
    const struct saving *saving = context;
    uint64_t first = first_element(saving, piece), count = first_element(saving, piece + 1) - first;
    if (!block_reserve(block, count * saving->element_size))
        return false;
    array_gather(saving->array, first, count, block->bytes);
    block->size = count * saving->element_size;
    return true;
}

static bool print_piece(void *context, size_t piece, struct block *block) {
    const struct saving *saving = context;
    const weft_array *array = saving->array;
    uint64_t columns = array->rank > 1 ? array->shape[array->rank - 1] : 1;
    uint64_t matrix = array->rank > 2 ? columns * array->shape[array->rank - 2] : saving->count;
    uint64_t index = first_element(saving, piece), end = first_element(saving, piece + 1);
    char *to = block_reserve(block, (end - index) * (NUMBER_ROOM + 2));
    if (!to)
        return false;
    while (index < end) {
        uint64_t packed[512], count = MIN(end - index, COUNT_OF(packed));
        array_gather(array, index, count, packed);
        for (uint64_t i = 0; i < count; i++) {
            to = element_write(to, array->dtype, (char *)packed + i * saving->element_size, false,
                               NUMBER_PLAIN);
            *to++ = ++index % columns ? ' ' : '\n';
            if (index % matrix == 0 && index < saving->count)
                *to++ = '\n';
        }
    }
    block->size = (size_t)(to - block->bytes);
    return true;
}

static void drop_pieces(void *context, size_t first, size_t end) {
    const struct saving *saving = context;
    uint64_t start = first_element(saving, first);
    array_drop_pages(saving->array, start, first_element(saving, end) - start);
}

weft_status array_save(struct file_writer *file, const weft_array *array, weft_file_format format) {
    struct saving saving = {array, weft_array_get_count(array), weft_dtype_size(array->dtype)};
    bool is_text = format == WEFT_FILE_TEXT;
    if (format == WEFT_FILE_NPY) {
        struct npy_header header = npy_make_header(array, false);
        TRY(file_writer_write(file, header.bytes, header.size));
    }
    if (!is_text && saving.count && array_is_packed(array) && !(array->flags & WEFT_ARRAY_MAPPED))
        return file_writer_write(file, array_host_data(array), array_packed_size(array));
    return rounds_write(&(struct pieces_of_text){divide_up(saving.count, ELEMENTS_IN_PIECE),
                                                 &saving, is_text ? print_piece : pack_piece,
                                                 drop_pieces},
                        file);
}
