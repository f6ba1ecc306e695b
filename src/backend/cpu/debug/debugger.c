#include "backend/cpu/debug/debugger.h"

#include "backend/cpu/debug/findings.h"
#include "base/error.h"

weft_status debugger_take_findings(struct debugger *debugger, weft_findings **out_findings) {
    if (!debugger->findings)
        return findings_start(out_findings);
    TRY(findings_finish(debugger->findings));
    *out_findings = debugger->findings;
    debugger->findings = NULL;
    return WEFT_OK;
}

static weft_status fail_at_first_error(struct debugger *debugger) {
    weft_findings *findings;
    if (!findings_first_error(debugger->findings))
        return WEFT_OK;
    TRY(debugger_take_findings(debugger, &findings));
    error_set_diagnostic(findings_first_error(findings)->diagnostic);
    weft_findings_release(findings);
    return WEFT_ERROR_SOURCE;
}

weft_status debugger_conclude(struct debugger *debugger, const struct watch *watch) {
    if (!debugger->findings)
        TRY(findings_start(&debugger->findings));
    TRY(findings_add(debugger->findings, watch));
    if (watch->stopped)
        return findings_fail_timeout(watch, debugger->timeout);
    return debugger->fails ? fail_at_first_error(debugger) : WEFT_OK;
}
