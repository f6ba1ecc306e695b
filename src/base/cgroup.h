/* What Linux's control groups grant a process, in either of their versions. */
#ifndef WEFT_BASE_CGROUP_H
#define WEFT_BASE_CGROUP_H

#include "base/common.h"

struct cgroups {
    const char *membership; /* the file that lists the groups */
    const char *mount;      /* the folder under which their hierarchies are mounted */
};

#define OWN_CGROUPS ((struct cgroups){"/proc/self/cgroup", "/sys/fs/cgroup"})

/* Each reads files, and gives UINT64_MAX if there is no limit. */

/* The cores' worth of time. */
uint64_t cgroup_cores(struct cgroups groups);

/* The bytes that can still be had. Cached files count as free, since they give way. */
uint64_t cgroup_free_memory(struct cgroups groups);

#endif
