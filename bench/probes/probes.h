/* Loops that the benchmarks call through ctypes. */
#ifndef WEFT_BENCH_PROBES_H
#define WEFT_BENCH_PROBES_H

#include "weft/weft.h"

/* Copies `count` times with no pause between, by memcpy() or by ordinary vector loads and stores.
 * Every call must ask for the same number of threads. */
bool probe_host_copy(void *to, const void *from, size_t size, unsigned threads, bool by_memcpy,
                     unsigned count);

/* The CUDA driver API with nothing on top, on GPU 0. Each returns the driver's result. */
unsigned probe_cuda_open(void);
unsigned probe_cuda_dispatch(unsigned count); /* adds 1 to a counter and waits, `count` times */
unsigned probe_cuda_read_counter(uint32_t *counter);
unsigned probe_cuda_reserve(size_t size); /* the two blocks that probe_cuda_copy() uses */
unsigned probe_cuda_copy(unsigned count); /* `count` copies within the device, then a wait */

/* Dispatches one workgroup with the buffer bound to `counter` and waits, `count` times. */
weft_status probe_weft_dispatch(weft_device *device, weft_kernel *kernel, weft_buffer *counter,
                                unsigned count);

/* The seconds that `count` calls spend making a module, without those spent releasing it. Negative
 * if one fails. The second has the shape of wgpu-native's calls, and also serves the first. */
double probe_weft_check(const char *source, unsigned count);
double probe_check(void *(*create)(void *device, const void *descriptor),
                   void (*release)(void *module), void *device, const void *descriptor,
                   unsigned count);

#endif
