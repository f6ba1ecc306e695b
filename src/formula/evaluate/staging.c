#include "formula/evaluate/staging.h"

enum { CONVERTED_AT_ONCE = 512, MOVED_AT_ONCE = 4096 };

static double *in_place(const weft_array *array, uint64_t first) {
    bool usable = array_is_packed(array) && (uintptr_t)array->data % sizeof(double) == 0;
    return usable ? (double *)array->data + first : NULL;
}

void stage_in(const weft_array *array, uint64_t first, uint64_t count, weft_dtype dtype, void *to) {
    if (dtype == array->dtype) {
        array_gather(array, first, count, to);
        return;
    }
    double gathered[CONVERTED_AT_ONCE];
    const double *packed = in_place(array, first);
    for (uint64_t done = 0, length; done < count; done += length) {
        length = MIN(count - done, CONVERTED_AT_ONCE);
        const double *wide = packed ? packed + done : gathered;
        if (!packed)
            array_gather(array, first + done, length, gathered);
        for (uint64_t i = 0; i < length; i++)
            ((float *)to)[done + i] = (float)wide[i];
    }
}

void stage_out(const weft_array *array, uint64_t first, uint64_t count, weft_dtype dtype,
               const void *from) {
    if (dtype == array->dtype) {
        array_scatter(array, first, count, from);
        return;
    }
    double widened[CONVERTED_AT_ONCE], *packed = in_place(array, first);
    for (uint64_t done = 0, length; done < count; done += length) {
        length = MIN(count - done, CONVERTED_AT_ONCE);
        double *wide = packed ? packed + done : widened;
        for (uint64_t i = 0; i < length; i++)
            wide[i] = ((const float *)from)[done + i];
        if (!packed)
            array_scatter(array, first + done, length, widened);
    }
}

weft_status stage_upload(const weft_array *array, const weft_array *copy) {
    uint64_t count = weft_array_get_count(array), size = weft_dtype_size(copy->dtype);
    if (array->dtype == copy->dtype && array_is_packed(array))
        return weft_buffer_write(copy->buffer, copy->offset, array->data, count * size);
    double packed[MOVED_AT_ONCE];
    for (uint64_t first = 0, length; first < count; first += length) {
        length = MIN(count - first, sizeof packed / size);
        stage_in(array, first, length, copy->dtype, packed);
        TRY(weft_buffer_write(copy->buffer, copy->offset + first * size, packed, length * size));
    }
    return WEFT_OK;
}

weft_status stage_download(const weft_array *array, const weft_array *copy) {
    uint64_t count = weft_array_get_count(array), size = weft_dtype_size(copy->dtype);
    if (array->dtype == copy->dtype && array_is_packed(array))
        return weft_buffer_read(copy->buffer, copy->offset, array->data, count * size);
    double packed[MOVED_AT_ONCE];
    for (uint64_t first = 0, length; first < count; first += length) {
        length = MIN(count - first, sizeof packed / size);
        TRY(weft_buffer_read(copy->buffer, copy->offset + first * size, packed, length * size));
        stage_out(array, first, length, copy->dtype, packed);
    }
    return WEFT_OK;
}
