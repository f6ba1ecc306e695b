#include "base/thread.h"

#include "base/cgroup.h"
#include "base/clock.h"
#include "base/process.h"

#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

bool fork_mutex_lock(struct fork_mutex *lock) {
    /* Odd while the first thread of a process makes the mutex anew. */
    unsigned ready = 2 * process_generation();
    bool first = false;
    for (unsigned seen; !first && (seen = lock->generation) != ready;)
        first = seen != ready + 1 &&
                atomic_compare_exchange_strong(&lock->generation, &seen, ready + 1);
    if (first)
        mutex_init(&lock->mutex);
    mutex_lock(&lock->mutex);
    if (first)
        lock->generation = ready;
    return first;
}

static struct mutex process_mutex = MUTEX_INIT;

static void before_fork(void) {
    mutex_lock(&process_mutex);
}

static void after_fork(void) {
    mutex_unlock(&process_mutex);
}

static void hold_over_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork);
}

struct mutex *mutex_of_process(void) {
    static struct once once = ONCE_INIT;
    once_run(&once, hold_over_forks);
    return &process_mutex;
}

void condition_init(struct condition *condition) {
    *condition = (struct condition){PTHREAD_COND_INITIALIZER};
}

/* The only clock that all systems offer here can be set, so no nap is long. */
void condition_wait(struct condition *condition, struct mutex *mutex, double deadline) {
    const double longest_nap = 0.25, never = 1e9;
    double left = deadline - clock_seconds();
    if (left > never) {
        pthread_cond_wait(&condition->native, &mutex->native);
    } else if (left > 0) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += (long)(MIN(left, longest_nap) * 1e9);
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&condition->native, &mutex->native, &until);
    }
}

bool thread_start(struct thread *thread, void *(*work)(void *context), void *context) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(&thread->native, NULL, work, context) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

static unsigned allowed_cores(void) {
#ifdef __linux__
    cpu_set_t sets[8]; /* one set holds 1,024 processors, and some machines have more */
    if (sched_getaffinity(0, sizeof sets, sets) == 0)
        return (unsigned)CPU_COUNT_S(sizeof sets, sets);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned thread_core_count(void) {
    unsigned cores = allowed_cores();
    uint64_t quota = cgroup_cores(OWN_CGROUPS);
    return (unsigned)MAX(MIN(cores, quota), 1);
}

uint64_t thread_default_stack_size(void) {
    size_t size = 0;
    pthread_attr_t attributes;
    if (!pthread_attr_init(&attributes)) {
        pthread_attr_getstacksize(&attributes, &size);
        pthread_attr_destroy(&attributes);
    }
    return size;
}
