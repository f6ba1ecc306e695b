/* libFuzzer target: any text is refused with its line, or is a cube of finite values that are no
 * more than its bytes. */
#include "science/chemistry/cube.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    weft_cube *cube;
    weft_status status = cube_parse("file", (const char *)data, size, &cube);
    if (status != WEFT_OK) {
        if (status != WEFT_ERROR_FILE || strncmp(weft_last_error(), "file:", 5) != 0)
            abort();
        return 0;
    }
    const weft_array *values = &weft_cube_get_info(cube)->values;
    for (uint64_t i = 0; i < weft_array_get_count(values); i++)
        if (i >= size || !isfinite(((const float *)values->data)[i]))
            abort();
    weft_cube_release(cube);
    return 0;
}
