#include "base/error.h"
#include "base/memory.h"
#include "plan/report.h"

struct weft_plan {
    struct report report;
};

weft_status weft_plan_create(weft_plan **out_plan) {
    REQUIRE(out_plan);
    *out_plan = memory_zeroed(sizeof **out_plan);
    return *out_plan ? WEFT_OK : FAIL_MEMORY();
}

void weft_plan_release(weft_plan *plan) {
    if (plan)
        report_clear(&plan->report);
    memory_free(plan);
}

const weft_plan_info *weft_plan_get_info(const weft_plan *plan) {
    return plan ? &plan->report.info : NULL;
}

struct report *plan_report(weft_plan *plan) {
    return &plan->report;
}
