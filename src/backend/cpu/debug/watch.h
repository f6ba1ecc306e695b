/* The debugger's state during one dispatch, and the interpreter's step that feeds it. */
#ifndef WEFT_CPU_WATCH_H
#define WEFT_CPU_WATCH_H

#include "backend/backend.h"
#include "backend/cpu/debug/shadow.h"
#include "backend/cpu/debug/subject.h"
#include "backend/cpu/program.h"
#include "weft/debug.h"

/* The repeats of one fault at one probe, and the one by the earliest invocation. */
struct sighting {
    weft_finding_kind kind;
    uint64_t count;
    mark event, other;
    uint32_t first, second; /* the probe's operands; for a barrier, how many reached it */
};

/* A probe's first is for any fault but a race, and the others are for races with other probes. */
enum { SIGHTINGS_OF_PROBE = 4 };

/* One thread's. */
struct watcher {
    struct watch *watch;
    struct sighting *sightings;
    struct shadow *shadows; /* for each variable: its own of the workgroup's, else the watch's */
    uint64_t *loop_entries; /* for each IR_PROBE_LOOP: `turns` when it was last passed */
    uint64_t turns;         /* of all loops and gangs */
    uint64_t first;         /* the number of the gang's first invocation */
    uint32_t epoch;         /* the storage barriers that its workgroup has passed */
    char padding[64];       /* so that threads share no cache line */
};

struct watch {
    struct arena arena;
    const struct subject *subject;
    const struct program *program;
    uint32_t workgroup_size[3], grid[3];
    uint8_t **unwritten; /* for each binding: see unwritten.h; NULL if all of it has been written */
    struct watcher *watchers;
    unsigned watcher_count;
    double deadline;
    atomic_bool stopped;
    atomic_uint runaway; /* the IR_PROBE_LOOP that was running then, plus 1 */
};

/* Takes the fields up to `grid`, and the deadline, as they are. */
weft_status watch_begin(struct watch *watch, const struct backend_range *bindings,
                        unsigned threads);

/* Also after a failure to begin. */
void watch_free(struct watch *watch);

/* Called with the gang's ids among the machine's inputs. Returns false once time is up. */
bool watch_gang(struct watcher *watcher, const struct machine *m);

step_function watch_step;

/* The ids of an invocation, from its number. */
void watch_identify(const struct watch *watch, uint64_t invocation, weft_event *event);

#endif
