/* Holds weft's declarations of cuBLAS and OpenBLAS against their own headers. */
#include "backend/cpu/openblas.h"
#include "backend/cuda/cublas.h"
#include "support/test.h"

#ifdef HAVE_CUBLAS_HEADERS
#include <cublas_v2.h>
#include <cuda.h>

static void cublas_matches_its_header(void **state) {
    (void)state;
#define X(name, header_name, value) assert_int_equal(name, header_name);
    BLAS_CONSTANTS(X)
#undef X
#define X(member, name, ...) assert_same_type(name, unsigned(__VA_ARGS__));
    BLAS_FUNCTIONS(X)
    CAPTURE_FUNCTIONS(X)
#undef X
    assert_string_equal(EXPANDED(cuStreamBeginCapture), "cuStreamBeginCapture_v2");
}
#else
static void cublas_matches_its_header(void **state) {
    (void)state;
    skip_because("cublas_v2.h was not found when the build was configured");
}
#endif

#ifdef HAVE_OPENBLAS_HEADERS
#include <cblas.h>

static void openblas_matches_its_header(void **state) {
    (void)state;
    assert_int_equal(BY_ROWS, CblasRowMajor);
    assert_int_equal(NOT_TRANSPOSED, CblasNoTrans);
    assert_int_equal(IS_TRANSPOSED, CblasTrans);
    assert_int_equal(ON_PTHREADS, OPENBLAS_THREAD);
    assert_same_type(cblas_sgemm, void(GEMM_PARAMETERS(float, blasint)));
    assert_same_type(cblas_dgemm, void(GEMM_PARAMETERS(double, blasint)));
    assert_same_type(cblas_sgemv, void(GEMV_PARAMETERS(float, blasint)));
    assert_same_type(cblas_dgemv, void(GEMV_PARAMETERS(double, blasint)));
#define X(member, name, result, ...) assert_same_type(name, result(__VA_ARGS__));
    OPENBLAS_FUNCTIONS(X)
#undef X
}
#else
static void openblas_matches_its_header(void **state) {
    (void)state;
    skip_because("OpenBLAS's headers were not found when the build was configured");
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cublas_matches_its_header),
                                       cmocka_unit_test(openblas_matches_its_header)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
