/* A CPU device's settings for debugging, and what it has found. */
#ifndef WEFT_CPU_DEBUGGER_H
#define WEFT_CPU_DEBUGGER_H

#include "backend/backend.h"
#include "weft/debug.h"

struct watch;

struct debugger {
    bool sanitizes;
    bool fails; /* at the first error that it finds, as $WEFT_SANITIZE asks */
    double timeout;
    uint32_t subgroup_size; /* 0: the usual one */
    weft_findings *findings;
};

/* Whether its kernels have probes, and so are interpreted. */
static inline bool debugger_watches(const struct debugger *debugger) {
    return debugger->sanitizes || debugger->timeout > 0;
}

/* Takes in a watch whose dispatch has ended, and fails if that should. */
weft_status debugger_conclude(struct debugger *debugger, const struct watch *watch);

/* While no command runs. */
weft_status debugger_take_findings(struct debugger *debugger, weft_findings **out_findings);

#endif
