/* Locks, and how many threads are worth starting. */
#ifndef WEFT_BASE_THREAD_H
#define WEFT_BASE_THREAD_H

#include "base/common.h"

#include <pthread.h>

/* Not recursive. A static one starts as MUTEX_INIT, and any other with mutex_init(). */
struct mutex {
    pthread_mutex_t native;
};

#define MUTEX_INIT                                                                                 \
    { PTHREAD_MUTEX_INITIALIZER }

static inline void mutex_init(struct mutex *mutex) {
    pthread_mutex_init(&mutex->native, NULL);
}

static inline void mutex_destroy(struct mutex *mutex) {
    pthread_mutex_destroy(&mutex->native);
}

static inline void mutex_lock(struct mutex *mutex) {
    pthread_mutex_lock(&mutex->native);
}

static inline void mutex_unlock(struct mutex *mutex) {
    pthread_mutex_unlock(&mutex->native);
}

struct once {
    pthread_once_t native;
};

#define ONCE_INIT                                                                                  \
    { PTHREAD_ONCE_INIT }

/* The first caller runs `work`, and the others wait until it has returned. */
static inline void once_run(struct once *once, void (*work)(void)) {
    pthread_once(&once->native, work);
}

/* The bytes of stack that a new thread has unless it asks for another size. */
uint64_t thread_default_stack_size(void);

/* The cores that this thread may run on, or fewer under a CPU quota. At least 1. It reads files,
 * so keep the answer. */
unsigned thread_core_count(void);

/* The cores' worth of time that the control groups listed in the file `membership` grant, with
 * their hierarchies mounted under `mount`. UINT_MAX if there is no quota. */
unsigned thread_cgroup_quota(const char *membership, const char *mount);

#endif
