#include "support/nvrtc.h"

#include "support/test.h"

#include <stdlib.h>

struct rtc nvrtc_or_skip(int architecture) {
    struct rtc nvrtc;
    weft_status status = nvrtc_load(&nvrtc, ANY_DRIVER_VERSION, architecture);
    if (status == WEFT_ERROR_UNAVAILABLE && !getenv("WEFT_TEST_NEEDS_NVRTC"))
        skip_because(weft_last_error());
    assert_ok(status);
    return nvrtc;
}
