/* libFuzzer target: any bytes are refused, or describe an array whose elements lie within them. */
#include "io/npy.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    weft_array array;
    weft_status status = npy_parse((const char *)data, size, &array);
    if (status == WEFT_ERROR_FILE || status == WEFT_ERROR_UNSUPPORTED)
        return 0;
    if (status != WEFT_OK || array_check_host(&array) != WEFT_OK ||
        array_packed_size(&array) > size)
        abort();
    void *packed = malloc(size);
    array_gather(&array, 0, weft_array_get_count(&array), packed);
    free(packed);
    return 0;
}
