// The Coulomb energy by hand: pairs i < j only, tiles in shared memory, HELD rows in each thread's
// registers, and a test of the indices only on the diagonal. Points are padded to whole strips with
// distinct, uncharged ones.
extern "C" __global__ void __launch_bounds__(THREADS)
    coulomb(const float4 *__restrict__ points, double *energy) {
    __shared__ float4 tile[THREADS];
    int first_row = blockIdx.y * THREADS * HELD, end = (blockIdx.x + 1) * STRIP;
    if (end <= first_row)
        return;
    float4 own[HELD];
    float sums[HELD] = {};
    for (int k = 0; k < HELD; k++)
        own[k] = points[first_row + k * THREADS + threadIdx.x];
    for (int first = max(end - STRIP, first_row); first < end; first += THREADS) {
        __syncthreads();
        tile[threadIdx.x] = points[first + threadIdx.x];
        __syncthreads();
        auto sweep = [&](bool on_diagonal) {
#pragma unroll 16
            for (int j = 0; j < THREADS; j++) {
                float4 other = tile[j];
#pragma unroll
                for (int k = 0; k < HELD; k++) {
                    float x = own[k].x - other.x, y = own[k].y - other.y, z = own[k].z - other.z;
                    float inverse = rsqrtf(x * x + y * y + z * z);
                    if (!on_diagonal || first + j > first_row + k * THREADS + threadIdx.x)
                        sums[k] += other.w * inverse;
                }
            }
        };
        if (first < first_row + THREADS * HELD)
            sweep(true);
        else
            sweep(false);
    }
    float total = 0;
    for (int k = 0; k < HELD; k++)
        total += own[k].w * sums[k];
    for (int apart = 16; apart; apart /= 2)
        total += __shfl_down_sync(~0u, total, apart);
    if (threadIdx.x % 32 == 0)
        atomicAdd(energy, (double)total);
}
