#include "base/thread.h"

#include "base/path.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
