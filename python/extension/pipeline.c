/* Plans of the user's own steps. _pipeline.py keeps their arrays, and gives each to one thread at a
 * time. */
#include "job.h"
#include "kernel.h"

DEFINE_HANDLE(plan)

static PyObject *plan_create(PyObject *module, PyObject *nothing) {
    weft_plan *plan;
    return check(weft_plan_create(&plan)) ? plan_wrap(plan) : NULL;
}

/* A buffer that it sets is a view, for the caller to release. */
static bool locate(PyObject *place, weft_data *data) {
    if (PyLong_Check(place))
        return to_count(place, &data->size);
    if (PyArray_Check(place)) {
        weft_array array;
        if (!host_array_describe((PyArrayObject *)place, &array))
            return false;
        data->memory = array.data;
        data->size = (uint64_t)PyArray_NBYTES((PyArrayObject *)place);
        data->mapped = array.flags & WEFT_ARRAY_MAPPED;
        return true;
    }
    weft_argument range;
    return to_range(place, &range) &&
           check(weft_buffer_create_view(range.buffer, range.offset, range.size, &data->buffer));
}

/* The place is a size, or an array of consecutive elements. */
static PyObject *plan_set_data(PyObject *module, PyObject *arguments) {
    weft_plan *plan;
    const char *name;
    PyObject *place;
    int input, output;
    if (!PyArg_ParseTuple(arguments, "O&sOpp", to_plan, &plan, &name, &place, &input, &output))
        return NULL;
    weft_data data = {sizeof data, .input = input, .output = output};
    bool set = locate(place, &data) && check(weft_plan_set_data(plan, name, &data));
    weft_buffer_release(data.buffer);
    return none_if(set);
}

static bool add_step(weft_plan *plan, weft_step *step, PyObject *bound) {
    step->argument_count = (size_t)PyTuple_Size(bound);
    weft_step_argument *items = zeroed_items(step->argument_count, sizeof *items);
    bool read = items != NULL;
    for (size_t i = 0; read && i < step->argument_count; i++)
        read = PyArg_ParseTuple(PyTuple_GetItem(bound, (Py_ssize_t)i), "ssO&O&O&",
                                &items[i].variable, &items[i].data, to_count, &items[i].per_thread,
                                to_count, &items[i].per_group, to_count, &items[i].halo);
    step->arguments = items;
    bool added = read && CHECK_WITHOUT_GIL(weft_plan_add_step(plan, step));
    PyMem_Free(items);
    return added;
}

static PyObject *plan_add_step(PyObject *module, PyObject *arguments) {
    weft_plan *plan;
    weft_kernel_options options;
    weft_step step = {sizeof step, .kernel = &options};
    PyObject *bound;
    int prefers_cpu;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!O&O&zdp", to_plan, &plan, to_module, &step.module,
                          to_kernel_options, &options, &PyTuple_Type, &bound, to_grid,
                          &step.threads, to_grid, &step.groups, &step.label, &step.operations,
                          &prefers_cpu))
        return NULL;
    step.prefers_cpu = prefers_cpu;
    bool added = add_step(plan, &step, bound);
    PyMem_Free((void *)options.constants);
    return none_if(added);
}

static PyObject *plan_run(PyObject *module, PyObject *arguments) {
    weft_plan *plan;
    PyObject *options;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_plan, &plan, &PyDict_Type, &options))
        return NULL;
    struct job job;
    bool done = job_begin(&job, options) && CHECK_WITHOUT_GIL(weft_plan_run(plan, &job.options));
    return job_end(&job, none_if(done));
}

PyMethodDef pipeline_functions[] = {
    {"plan_create", plan_create, METH_NOARGS},
    {"plan_set_data", plan_set_data, METH_VARARGS},
    {"plan_add_step", plan_add_step, METH_VARARGS},
    {"plan_run", plan_run, METH_VARARGS},
    {NULL},
};
