#include "base/thread.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/process.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* Reads up to two numbers from a file. Those that it lacks are 0. */
static bool read_numbers(const char *folder, const char *name, long long numbers[2]) {
    struct path path;
    FILE *file = path_format(&path, "%s/%s", folder, name) ? fopen(path.text, "re") : NULL;
    if (!file)
        return false;
    char line[64], *rest = fgets(line, sizeof line, file);
    fclose(file);
    if (!rest)
        return false;
    numbers[0] = strtoll(rest, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
    return true;
}

static unsigned quota_of_group(const char *folder, bool unified) {
    long long quota[2], period[2];
    if (!read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota) || quota[0] <= 0)
        return UINT_MAX;
    if (!unified && read_numbers(folder, "cpu.cfs_period_us", period))
        quota[1] = period[0];
    if (quota[1] <= 0)
        return UINT_MAX;
    return (unsigned)MIN(divide_up((uint64_t)quota[0], (uint64_t)quota[1]), UINT_MAX);
}

/* A group is bound by its ancestors too, and in a container only the topmost may be visible. */
static unsigned quota_of_lineage(const char *mount, char *group, bool unified) {
    unsigned quota = UINT_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        struct path folder;
        if (path_format(&folder, "%s%s%s", mount, unified ? "" : "/cpu", group)) {
            unsigned own = quota_of_group(folder.text, unified);
            quota = MIN(quota, own);
        }
    }
    return quota;
}

static bool lists_cpu(char *controllers) {
    for (char *rest, *name = strtok_r(controllers, ",", &rest); name;
         name = strtok_r(NULL, ",", &rest))
        if (!strcmp(name, "cpu"))
            return true;
    return false;
}

unsigned thread_cgroup_quota(const char *membership, const char *mount) {
    unsigned quota = UINT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return quota;
    /* Each line is ID:CONTROLLERS:GROUP, with no controllers in the unified hierarchy. */
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);) {
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        bool unified = !*controllers;
        if (unified || lists_cpu(controllers)) {
            unsigned own = quota_of_lineage(mount, group, unified);
            quota = MIN(quota, own);
        }
    }
    fclose(file);
    return quota;
}

unsigned thread_core_count(void) {
    unsigned cores = allowed_cores();
    unsigned quota = thread_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return MAX(MIN(cores, quota), 1);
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
