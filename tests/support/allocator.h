/* Counts host allocations, and fails the one numbered `failing_allocation`. For one file of a test
 * that CMakeLists.txt links with the wrappers. */
#ifndef WEFT_TESTS_ALLOCATOR_H
#define WEFT_TESTS_ALLOCATOR_H

#include "support/test.h"

#include <stdatomic.h>

static atomic_uint_fast64_t allocations, failing_allocation;

#ifdef WRAPS_ALLOCATOR
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(name)                                                                                 \
    void *__real_##name(size_t size);                                                              \
    void *__wrap_##name(size_t size);                                                              \
    void *__wrap_##name(size_t size) {                                                             \
        return ++allocations == failing_allocation ? NULL : __real_##name(size);                   \
    }
WRAP(memory_alloc)
WRAP(memory_zeroed)
WRAP(memory_aligned)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define need_wrapped_allocator() (void)0
#else
#define need_wrapped_allocator() skip_because("this linker cannot wrap the allocator")
#endif

#endif
