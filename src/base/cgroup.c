#include "base/cgroup.h"

#include "base/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct group {
    struct path folder;
    bool unified; /* of version 2 */
};

struct controller {
    const char *name;
    uint64_t (*grant)(const struct group *group);
};

static FILE *open_in(const struct group *group, const char *name) {
    struct path path;
    return path_format(&path, "%s/%s", group->folder.text, name) ? fopen(path.text, "re") : NULL;
}

/* The number at `index` on a file's first line, or 0. "max" and -1, for no limit, are 0 too. */
static uint64_t read_number(const struct group *group, const char *name, unsigned index) {
    FILE *file = open_in(group, name);
    if (!file)
        return 0;
    char line[64], *rest = fgets(line, sizeof line, file);
    fclose(file);
    long long number = 0;
    for (unsigned i = 0; rest && i <= index; i++)
        number = strtoll(rest, &rest, 10);
    return (uint64_t)MAX(number, 0);
}

static uint64_t cores_of(const struct group *group) {
    uint64_t quota = read_number(group, group->unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (!quota)
        return UINT64_MAX;
    uint64_t period = group->unified ? read_number(group, "cpu.max", 1)
                                     : read_number(group, "cpu.cfs_period_us", 0);
    return period ? divide_up(quota, period) : UINT64_MAX;
}

static uint64_t cached_files_of(const struct group *group) {
    static const char *const labels[2][2] = {{"total_active_file ", "total_inactive_file "},
                                             {"active_file ", "inactive_file "}};
    FILE *file = open_in(group, "memory.stat");
    if (!file)
        return 0;
    uint64_t bytes = 0;
    for (char line[128]; fgets(line, sizeof line, file);)
        for (size_t i = 0; i < COUNT_OF(*labels); i++) {
            const char *label = labels[group->unified][i];
            if (!strncmp(line, label, strlen(label)))
                bytes += strtoull(line + strlen(label), NULL, 10);
        }
    fclose(file);
    return bytes;
}

static uint64_t free_memory_of(const struct group *group) {
    /* Version 1 writes no limit as a number near 2^63. */
    uint64_t limit = read_number(group, group->unified ? "memory.max" : "memory.limit_in_bytes", 0);
    if (!limit || limit >> 62)
        return UINT64_MAX;
    uint64_t used =
        read_number(group, group->unified ? "memory.current" : "memory.usage_in_bytes", 0);
    uint64_t cached = cached_files_of(group);
    used -= MIN(used, cached);
    return limit - MIN(limit, used);
}

/* A group is bound by its ancestors too, and in a container only the topmost may be visible. */
static uint64_t least_of_lineage(struct controller controller, const char *mount, char *name,
                                 bool unified) {
    uint64_t least = UINT64_MAX;
    struct group group = {.unified = unified};
    for (char *end = name + strcspn(name, "\n"); end; end = strrchr(name, '/')) {
        *end = '\0';
        if (path_format(&group.folder, "%s/%s%s", mount, unified ? "" : controller.name, name)) {
            uint64_t own = controller.grant(&group);
            least = MIN(least, own);
        }
    }
    return least;
}

static bool lists(char *names, const char *wanted) {
    for (char *rest, *name = strtok_r(names, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (!strcmp(name, wanted))
            return true;
    return false;
}

static uint64_t least_granted(struct cgroups groups, struct controller controller) {
    uint64_t least = UINT64_MAX;
    FILE *file = fopen(groups.membership, "re");
    if (!file)
        return least;
    /* Each line is ID:CONTROLLERS:GROUP, with no controllers in the unified hierarchy. */
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);) {
        char *controllers = strchr(line, ':');
        char *name = controllers ? strchr(++controllers, ':') : NULL;
        if (!name)
            continue;
        *name++ = '\0';
        bool unified = !*controllers;
        if (unified || lists(controllers, controller.name)) {
            uint64_t own = least_of_lineage(controller, groups.mount, name, unified);
            least = MIN(least, own);
        }
    }
    fclose(file);
    return least;
}

uint64_t cgroup_cores(struct cgroups groups) {
    return least_granted(groups, (struct controller){"cpu", cores_of});
}

uint64_t cgroup_free_memory(struct cgroups groups) {
    return least_granted(groups, (struct controller){"memory", free_memory_of});
}
