/* Batches. _batch.py gives each to one thread at a time. */
#include "kernel.h"

DEFINE_HANDLE(batch)

static PyObject *batch_create(PyObject *module, PyObject *arguments) {
    weft_device *device;
    int timed;
    weft_batch *batch;
    if (!PyArg_ParseTuple(arguments, "O&p", to_device, &device, &timed) ||
        !check(weft_batch_create(device, WEFT_OPTIONS(weft_batch_options, .timed = timed), &batch)))
        return NULL;
    return batch_wrap(batch);
}

static bool dispatch(weft_batch *batch, weft_kernel *kernel, struct dispatch_arguments bound,
                     PyObject *groups) {
    weft_grid grid;
    weft_argument counts;
    if (PyTuple_Check(groups))
        return to_grid(groups, &grid) && CHECK_WITHOUT_GIL(weft_batch_dispatch(
                                             batch, kernel, bound.items, bound.count, grid));
    return to_range(groups, &counts) &&
           CHECK_WITHOUT_GIL(weft_batch_dispatch_indirect(batch, kernel, bound.items, bound.count,
                                                          counts.buffer, counts.offset));
}

static PyObject *batch_dispatch(PyObject *module, PyObject *arguments) {
    weft_batch *batch;
    weft_kernel *kernel;
    struct dispatch_arguments bound;
    PyObject *groups;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O", to_batch, &batch, to_kernel, &kernel,
                          to_dispatch_arguments, &bound, &groups))
        return NULL;
    bool added = dispatch(batch, kernel, bound, groups);
    PyMem_Free(bound.items);
    return none_if(added);
}

static PyObject *batch_copy(PyObject *module, PyObject *arguments) {
    weft_batch *batch;
    weft_argument to, from;
    return none_if(
        PyArg_ParseTuple(arguments, "O&O&O&", to_batch, &batch, to_range, &to, to_range, &from) &&
        check(weft_batch_copy(batch, to.buffer, to.offset, from.buffer, from.offset, to.size)));
}

static PyObject *batch_fill(PyObject *module, PyObject *arguments) {
    weft_batch *batch;
    weft_argument range;
    unsigned word;
    return none_if(
        PyArg_ParseTuple(arguments, "O&O&I", to_batch, &batch, to_range, &range, &word) &&
        check(weft_batch_fill(batch, range.buffer, range.offset, range.size, word)));
}

static PyObject *batch_submit(PyObject *module, PyObject *capsule) {
    weft_batch *batch;
    weft_ticket ticket;
    if (!to_batch(capsule, &batch) || !CHECK_WITHOUT_GIL(weft_batch_submit(batch, &ticket)))
        return NULL;
    return PyLong_FromUnsignedLongLong(ticket);
}

static PyObject *batch_seconds(PyObject *module, PyObject *arguments) {
    weft_batch *batch;
    uint64_t count;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_batch, &batch, to_count, &count))
        return NULL;
    weft_array array = weft_array_on_host(WEFT_F64, NULL, count);
    PyObject *seconds = host_array_create(&array, NULL);
    if (seconds && !CHECK_WITHOUT_GIL(weft_batch_get_seconds(batch, array.data, count)))
        Py_CLEAR(seconds);
    return seconds;
}

PyMethodDef batch_functions[] = {
    {"batch_create", batch_create, METH_VARARGS},
    {"batch_dispatch", batch_dispatch, METH_VARARGS},
    {"batch_copy", batch_copy, METH_VARARGS},
    {"batch_fill", batch_fill, METH_VARARGS},
    {"batch_submit", batch_submit, METH_O},
    {"batch_seconds", batch_seconds, METH_VARARGS},
    {NULL},
};
