/* Running the passes of other targets on the CPU. */
#ifndef WEFT_TESTS_PASSES_H
#define WEFT_TESTS_PASSES_H

#include "compiler/ir/ir.h"
#include "weft/device.h"

typedef struct ir_kernel *test_pass(struct arena *arena, struct ir_kernel *kernel);

/* Opens "cpu:TIER" so that each kernel goes through pass_widen_narrow and then `pass`, and is
 * verified, before the CPU compiles it. Release it with close_device_with_pass(). */
weft_device *open_device_with_pass(const char *tier, uint32_t disabled_features, test_pass *pass);
void close_device_with_pass(weft_device *device);

#endif
