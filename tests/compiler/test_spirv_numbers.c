/* Holds spirv.def against Khronos's headers. */
#include "compiler/emit/spirv_writer.h"
#include "support/test.h"

#if __has_include(<spirv/unified1/spirv.h>)
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

static void each_number_is_that_of_the_headers(void **state) {
    (void)state;
#define SPIRV(name, number) assert_int_equal(Spirv##name, Spv##name);
#define GLSL(name, number) assert_int_equal(Glsl##name, GLSLstd450##name);
#include "compiler/emit/spirv.def"
}
#else
static void each_number_is_that_of_the_headers(void **state) {
    (void)state;
    skip_because("the SPIR-V headers are not installed (Debian's spirv-headers)");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_number_is_that_of_the_headers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
