/* Turning what a watch has seen into reports. */
#ifndef WEFT_CPU_FINDINGS_H
#define WEFT_CPU_FINDINGS_H

#include "backend/cpu/debug/watch.h"

weft_status findings_start(weft_findings **out_findings);

/* Adds a finished watch's sightings. A fault that is known already only has its count raised. */
weft_status findings_add(weft_findings *findings, const struct watch *watch);

/* Completes the reports, with their counts. */
weft_status findings_finish(weft_findings *findings);

/* The first that is an error, or NULL. */
const weft_finding *findings_first_error(const weft_findings *findings);

/* Says where a watch was stopped, and yields WEFT_ERROR_TIMEOUT. */
weft_status findings_fail_timeout(const struct watch *watch, double seconds);

#endif
