/* What kernels printed, and what a sanitizing device found in them. */
#include "core.h"

static PyObject *device_prints(PyObject *module, PyObject *id) {
    weft_device *device;
    char *text;
    uint64_t dropped;
    if (!to_device(id, &device) ||
        !CHECK_WITHOUT_GIL(weft_device_read_prints(device, &text, &dropped)))
        return NULL;
    return Py_BuildValue("NK", text_take(text), (unsigned long long)dropped);
}

static PyObject *id_tuple(const uint32_t *id) {
    return Py_BuildValue("III", id[0], id[1], id[2]);
}

static PyObject *event_fields(const weft_event *event) {
    if (!event)
        return Py_NewRef(Py_None);
    return Py_BuildValue(
        "{sK sK sN sN sN sN}", COUNT_FIELD(event->place, line), COUNT_FIELD(event->place, column),
        "writes", PyBool_FromLong(event->writes), "global_id", id_tuple(event->global_id),
        "workgroup_id", id_tuple(event->workgroup_id), "local_id", id_tuple(event->local_id));
}

static PyObject *finding_fields(const weft_finding *finding) {
    const weft_diagnostic *report = finding->diagnostic;
    return Py_BuildValue(
        "s{ss ss ss ss sK sK sK sz sz sL}NN", report->text, "kind",
        weft_finding_name(finding->kind), "severity",
        report->severity == WEFT_SEVERITY_ERROR ? "error" : "warning", FIELD(report, message),
        FIELD(report, file), COUNT_FIELD(report, line), COUNT_FIELD(report, column),
        COUNT_FIELD(finding, count), FIELD(finding, variable), FIELD(finding, element), "index",
        (long long)finding->index, event_fields(finding->event), event_fields(finding->other));
}

static PyObject *device_findings(PyObject *module, PyObject *id) {
    weft_device *device;
    weft_findings *findings;
    if (!to_device(id, &device) || !CHECK_WITHOUT_GIL(weft_findings_create(device, &findings)))
        return NULL;
    PyObject *found = PyList_New(0);
    const weft_finding *finding;
    for (size_t i = 0; found && (finding = weft_findings_get(findings, i)); i++)
        list_add(&found, finding_fields(finding));
    weft_findings_release(findings);
    return found;
}

PyMethodDef debug_functions[] = {
    {"device_prints", device_prints, METH_O},
    {"device_findings", device_findings, METH_O},
    {NULL},
};
