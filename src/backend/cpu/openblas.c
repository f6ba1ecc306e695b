/* OpenBLAS's threads spin for milliseconds after each call, and would take the cores from the next
 * kernel. So the result is cut into blocks, which the pool's threads multiply one each. */
#include "backend/cpu/openblas.h"

#include "base/library.h"
#include "base/packages.h"
#include "base/pool.h"
#include "base/process.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <string.h>

#define EITHER_WIDTH(parameters, real)                                                             \
    union {                                                                                        \
        void (*narrow)(parameters(real, int32_t));                                                 \
        void (*wide)(parameters(real, int64_t));                                                   \
    }

#define CALL(function, ...)                                                                        \
    (blas.has_wide_integers ? blas.function.wide(__VA_ARGS__) : blas.function.narrow(__VA_ARGS__))
#define CALL_FOR(matrix, name, ...)                                                                \
    ((matrix)->dtype == WEFT_F32 ? CALL(s##name, __VA_ARGS__) : CALL(d##name, __VA_ARGS__))

static struct openblas {
#define X(member, name, result, ...) result (*(member))(__VA_ARGS__);
    OPENBLAS_FUNCTIONS(X)
#undef X
    EITHER_WIDTH(GEMM_PARAMETERS, float) sgemm;
    EITHER_WIDTH(GEMM_PARAMETERS, double) dgemm;
    EITHER_WIDTH(GEMV_PARAMETERS, float) sgemv;
    EITHER_WIDTH(GEMV_PARAMETERS, double) dgemv;
    bool is_loaded, has_wide_integers;
    int users, their_threads; /* under mutex_of_process() */
} blas;

/* clang-format off */
static const struct library_import imports[] = {
#define X(member, name, ...) {#name, offsetof(struct openblas, member)},
    OPENBLAS_FUNCTIONS(X)
#undef X
    {"cblas_sgemm", offsetof(struct openblas, sgemm)},
    {"cblas_dgemm", offsetof(struct openblas, dgemm)},
    {"cblas_sgemv", offsetof(struct openblas, sgemv)},
    {"cblas_dgemv", offsetof(struct openblas, dgemv)},
};
/* clang-format on */

static bool import_as(void *library, const char *prefix, const char *suffix) {
    struct path name;
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if (!path_format(&name, "%s%s%s", prefix, imports[i].name, suffix) ||
            library_import(library, &(struct library_import){name.text, imports[i].offset}, 1,
                           &blas))
            return false;
    return true;
}

/* A build without threads may not be called from several, and one on OpenMP keeps a count for each
 * thread. On a processor that is newer than itself, OpenBLAS falls back to Prescott's SSE3. */
static bool will_do(void) {
    return blas.get_parallel() == ON_PTHREADS && !strstr(blas.get_config(), "Prescott");
}

/* The wheels' builds rename their functions. */
static bool try_library(const char *path, void *unused) {
    (void)unused;
    void *library = library_open(path);
    if (library &&
        (import_as(library, "", "") || import_as(library, "", "64_") ||
         import_as(library, "scipy_", "") || import_as(library, "scipy_", "64_")) &&
        will_do()) {
        blas.has_wide_integers = strstr(blas.get_config(), "USE64BITINT");
        return true;
    }
    library_close(library);
    return false;
}

static void load(void) {
    const char *chosen = process_variable("WEFT_OPENBLAS");
    blas.is_loaded =
        chosen ? try_library(chosen, NULL)
               : try_library(LIBRARY_FILE("openblas", ".0"), NULL) ||
                     variable_search("CONDA_PREFIX", "lib/" LIBRARY_FILE("openblas", ".0"),
                                     try_library, NULL) ||
                     packages_search("scipy_openblas*/lib/libscipy_openblas*", try_library, NULL) ||
                     packages_search("numpy.libs/lib*openblas*", try_library, NULL);
}

const struct product_library *openblas_load(void) {
    static const struct product_library library = {"OpenBLAS", .takes_two_axes = true};
    static struct once once = ONCE_INIT;
    once_run(&once, load);
    return blas.is_loaded ? &library : NULL;
}

/* The count of threads belongs to the process, which may share the library with NumPy. */
static void change_users(int change) {
    struct mutex *mutex = mutex_of_process();
    mutex_lock(mutex);
    if (!blas.users)
        blas.their_threads = blas.get_threads();
    blas.users += change;
    if (blas.their_threads != 1)
        blas.set_threads(blas.users ? 1 : blas.their_threads);
    mutex_unlock(mutex);
}

struct job {
    const struct library_product *product;
    const struct backend_range *ranges;
    uint64_t rows, columns; /* of a block */
    uint64_t down, across, count;
    atomic_uint_fast64_t next;
};

static void *element_at(const struct job *job, int index, uint64_t batch, uint64_t row,
                        uint64_t column) {
    const struct library_matrix *matrix = &job->product->matrices[index];
    uint64_t inner = (uint64_t)job->product->batch[1], stride = (uint64_t)matrix->stride;
    uint64_t place = batch / inner * (uint64_t)matrix->batch_strides[0] +
                     batch % inner * (uint64_t)matrix->batch_strides[1] +
                     (matrix->by_columns ? column * stride + row : row * stride + column);
    return range_on_host(&job->ranges[index]) + place * weft_dtype_size(matrix->dtype);
}

/* The result is cleared here and added to, so that a NaN that it held cannot meet a factor of 0. */
static void multiply_vector(const struct library_matrix *matrix, const void *at, bool along_k,
                            int32_t count, int32_t k, const void *vector, int32_t step,
                            void *result, int32_t result_step) {
    size_t size = weft_dtype_size(matrix->dtype);
    for (size_t i = 0; i < (size_t)count; i++)
        memset((char *)result + i * (size_t)result_step * size, 0, size);
    CALL_FOR(matrix, gemv, BY_ROWS, along_k ? NOT_TRANSPOSED : IS_TRANSPOSED, along_k ? count : k,
             along_k ? k : count, 1, at, matrix->stride, vector, step, 1, result, result_step);
}

static void multiply_block(const struct job *job, uint64_t block) {
    const struct library_product *p = job->product;
    const struct library_matrix *a = &p->matrices[LIBRARY_A], *b = &p->matrices[LIBRARY_B];
    uint64_t batch = block / (job->down * job->across);
    uint64_t row = block / job->across % job->down * job->rows;
    uint64_t column = block % job->across * job->columns;
    int32_t m = (int32_t)MIN(job->rows, (uint64_t)p->m - row);
    int32_t n = (int32_t)MIN(job->columns, (uint64_t)p->n - column);
    const void *at_a = element_at(job, LIBRARY_A, batch, row, 0);
    const void *at_b = element_at(job, LIBRARY_B, batch, 0, column);
    void *at_result = element_at(job, LIBRARY_RESULT, batch, row, column);
    int32_t stride = p->matrices[LIBRARY_RESULT].stride;
    /* gemm would first copy the matrix, which costs more than its product with a vector. */
    if (p->m == 1)
        multiply_vector(b, at_b, b->by_columns, n, p->k, at_a, a->by_columns ? a->stride : 1,
                        at_result, 1);
    else if (p->n == 1)
        multiply_vector(a, at_a, !a->by_columns, m, p->k, at_b, b->by_columns ? 1 : b->stride,
                        at_result, stride);
    else
        CALL_FOR(a, gemm, BY_ROWS, a->by_columns ? IS_TRANSPOSED : NOT_TRANSPOSED,
                 b->by_columns ? IS_TRANSPOSED : NOT_TRANSPOSED, m, n, p->k, 1, at_a, a->stride,
                 at_b, b->stride, 0, at_result, stride);
}

static void work(void *context, unsigned worker) {
    struct job *job = context;
    (void)worker;
    for (uint64_t block; (block = atomic_fetch_add(&job->next, 1)) < job->count;)
        multiply_block(job, block);
}

/* Each block packs its own rows of a and columns of b, so square ones waste least. */
static void cut_blocks(struct job *job, uint64_t wanted) {
    enum { GRAIN = 16, LARGEST = 1024 };
    uint64_t m = (uint64_t)job->product->m, n = (uint64_t)job->product->n;
    uint64_t batch = (uint64_t)job->product->batch[0] * (uint64_t)job->product->batch[1];
    uint64_t each = divide_up(wanted, batch), least = UINT64_MAX;
    job->rows = m;
    job->columns = n;
    for (uint64_t down = 1; down <= each; down++) {
        uint64_t rows = round_up(divide_up(m, down), GRAIN);
        uint64_t columns = round_up(divide_up(n, each / down), GRAIN);
        uint64_t cost = MIN(rows, m) * MIN(columns, n) + GRAIN * (rows + columns);
        if (cost < least) {
            least = cost;
            job->rows = round_up(divide_up(rows, divide_up(rows, LARGEST)), GRAIN);
            job->columns = columns;
        }
    }
    job->down = divide_up(m, job->rows);
    job->across = divide_up(n, job->columns);
    job->count = batch * job->down * job->across;
}

void openblas_multiply(const struct command *command) {
    /* LEAST_TERMS are worth waking a thread for, and OpenBLAS has room for so many callers. A
     * thin product is bound by memory, and takes as long as one that is THIN wide. */
    enum { LEAST_TERMS = 1 << 19, THIN = 8, MOST_THREADS = 64 };
    const struct library_product *p = command->product.form;
    struct job job = {p, command->product.ranges};
    double shares =
        (double)MAX(p->m, THIN) * MAX(p->n, THIN) * p->k * p->batch[0] * p->batch[1] / LEAST_TERMS;
    unsigned threads = (unsigned)MIN(MAX(shares, 1), MIN(pool_size(), MOST_THREADS));
    cut_blocks(&job, threads);
    change_users(1);
    pool_run(threads, work, &job);
    change_users(-1);
}
