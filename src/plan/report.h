/* The part of a plan that says where its steps run. */
#ifndef WEFT_PLAN_REPORT_H
#define WEFT_PLAN_REPORT_H

#include "base/arena.h"
#include "weft/plan.h"

/* All zero is empty. */
struct report {
    struct arena arena;
    LIST(const weft_step_info *) steps;
    weft_plan_info info;
};

/* Copies the step with its strings. */
weft_status report_add(struct report *report, const weft_step_info *step);

void report_clear(struct report *report);

struct report *plan_report(weft_plan *plan);

#endif
