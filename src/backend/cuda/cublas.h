/* Matrix products by cuBLAS. A test holds the declarations against NVIDIA's headers. */
#ifndef WEFT_BACKEND_CUDA_CUBLAS_H
#define WEFT_BACKEND_CUDA_CUBLAS_H

#include "backend/cuda_like/gpu.h"

typedef struct cublasContext *blas_handle;

/* X(our name, the header's name, value) */
#define BLAS_CONSTANTS(X)                                                                          \
    X(BLAS_SUCCESS, CUBLAS_STATUS_SUCCESS, 0)                                                      \
    X(BLAS_PLAIN, CUBLAS_OP_N, 0)                                                                  \
    X(BLAS_TRANSPOSED, CUBLAS_OP_T, 1)                                                             \
    X(BLAS_F32, CUDA_R_32F, 0)                                                                     \
    X(BLAS_F64, CUDA_R_64F, 1)                                                                     \
    X(BLAS_F16, CUDA_R_16F, 2)                                                                     \
    X(BLAS_SUM_F32, CUBLAS_COMPUTE_32F, 68)                                                        \
    X(BLAS_SUM_F32_STRICTLY, CUBLAS_COMPUTE_32F_PEDANTIC, 69)                                      \
    X(BLAS_SUM_F64, CUBLAS_COMPUTE_64F, 70)                                                        \
    X(BLAS_ANY_ALGORITHM, CUBLAS_GEMM_DEFAULT, -1)                                                 \
    X(BLAS_NO_NARROW_SUMS, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)                   \
    X(CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED, 2)

/* X(member, name, parameters) */
/* clang-format off */
#define BLAS_FUNCTIONS(X)                                                                          \
    X(create, cublasCreate_v2, blas_handle *)                                                      \
    X(destroy, cublasDestroy_v2, blas_handle)                                                      \
    X(set_stream, cublasSetStream_v2, blas_handle, gpu_stream)                                     \
    X(set_workspace, cublasSetWorkspace_v2, blas_handle, void *, size_t)                           \
    X(set_math, cublasSetMathMode, blas_handle, unsigned)                                          \
    X(multiply, cublasGemmEx, blas_handle, unsigned, unsigned, int, int, int, const void *,        \
      const void *, unsigned, int, const void *, unsigned, int, const void *,                      \
      void *, unsigned, int, unsigned, int)                                                        \
    X(multiply_batch, cublasGemmStridedBatchedEx, blas_handle, unsigned, unsigned, int, int, int,  \
      const void *, const void *, unsigned, int, long long, const void *, unsigned, int,           \
      long long, const void *, void *, unsigned, int, long long, int, unsigned, int)

/* The driver's, which nothing else needs. */
#define CAPTURE_FUNCTIONS(X)                                                                       \
    X(begin_capture, cuStreamBeginCapture_v2, gpu_stream, unsigned)                                \
    X(end_capture, cuStreamEndCapture, gpu_stream, gpu_graph *)                                    \
    X(add_graph, cuGraphAddChildGraphNode, GPU_NODE_PLACE, gpu_graph)
/* clang-format on */

enum {
#define X(name, header_name, value) name = (value),
    BLAS_CONSTANTS(X)
#undef X
};

extern const struct gpu_products cublas_products;

#endif
