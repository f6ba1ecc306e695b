/* Running compiled graphs, for _program.py. */
#include "program.h"

#include "job.h"

enum { INLINE_OPERANDS = 8 };

static bool bind_inputs(struct job *job, PyObject *given, weft_operand *inputs) {
    PyObject *name, *value;
    for (Py_ssize_t place = 0; PyDict_Next(given, &place, &name, &value); inputs++)
        if (!PyArg_Parse(name, "s;an input's name is text", &inputs->name) ||
            !job_input(job, inputs->name, value, &inputs->array))
            return false;
    return true;
}

static PyObject *new_output(struct job *job, const weft_program_info *info, weft_operand *output) {
    for (size_t i = 0; i < info->output_count; i++) {
        if (strcmp(info->outputs[i]->name, output->name) == 0) {
            output->array = info->outputs[i]->array;
            return job_new_array(job, &output->array);
        }
    }
    return PyErr_Format(PyExc_ValueError, "the graph has no output named '%s'", output->name);
}

/* Replaces each None in `results` with a new array. */
static bool bind_outputs(struct job *job, const weft_program_info *info, PyObject *results,
                         weft_operand *outputs) {
    PyObject *name, *value;
    for (Py_ssize_t place = 0; PyDict_Next(results, &place, &name, &value); outputs++) {
        if (!PyArg_Parse(name, "s;an output's name is text", &outputs->name))
            return false;
        if (value != Py_None) {
            if (!job_output(job, outputs->name, value, &outputs->array))
                return false;
            continue;
        }
        value = new_output(job, info, outputs);
        if (!job_keep(job, value) || PyDict_SetItem(results, name, value) < 0)
            return false;
    }
    return true;
}

/* Both dicts are the call's own, so nothing changes them while it runs. */
static PyObject *program_run(PyObject *module, PyObject *arguments) {
    weft_program *program;
    PyObject *given, *results;
    if (!PyArg_ParseTuple(arguments, "O&O!O!", to_program, &program, &PyDict_Type, &given,
                          &PyDict_Type, &results))
        return NULL;
    size_t input_count = (size_t)PyDict_Size(given), output_count = (size_t)PyDict_Size(results);
    size_t count = input_count + output_count;
    weft_operand room[INLINE_OPERANDS];
    weft_operand *inputs = count <= INLINE_OPERANDS ? room : PyMem_Calloc(count, sizeof *room);
    if (!inputs)
        return PyErr_NoMemory();
    weft_operand *outputs = inputs + input_count;
    struct job job;
    bool ran =
        job_begin(&job, NULL) && bind_inputs(&job, given, inputs) &&
        bind_outputs(&job, weft_program_get_info(program), results, outputs) &&
        CHECK_WITHOUT_GIL(weft_program_run(program, inputs, input_count, outputs, output_count));
    if (inputs != room)
        PyMem_Free(inputs);
    return job_end(&job, ran ? Py_NewRef(results) : NULL);
}

static PyObject *operand_list(const weft_operand *const *operands, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        const weft_array *array = &operands[i]->array;
        list_add(&list, Py_BuildValue("sNN", operands[i]->name, shape_tuple(array),
                                      dtype_to_numpy(array->dtype)));
    }
    return list;
}

static PyObject *program_interface(PyObject *module, PyObject *handle) {
    weft_program *program;
    if (!to_program(handle, &program))
        return NULL;
    const weft_program_info *info = weft_program_get_info(program);
    return Py_BuildValue("sNN", weft_device_get_info(info->device)->id,
                         operand_list(info->inputs, info->input_count),
                         operand_list(info->outputs, info->output_count));
}

static PyObject *program_report(PyObject *module, PyObject *arguments) {
    weft_program *program;
    int measures;
    if (!PyArg_ParseTuple(arguments, "O&p", to_program, &program, &measures) ||
        (measures && !CHECK_WITHOUT_GIL(weft_program_measure(program))))
        return NULL;
    const weft_program_info *info = weft_program_get_info(program);
    PyObject *steps = PyList_New(0);
    for (size_t i = 0; steps && i < info->step_count; i++) {
        const weft_program_step *step = info->steps[i];
        list_add(&steps,
                 Py_BuildValue("{ss ss sz sz sd}", FIELD(step, kind), FIELD(step, nodes),
                               FIELD(step, wgsl), FIELD(step, method), FIELD(step, seconds)));
    }
    return Py_BuildValue("N{sK sK sK sK}", steps, COUNT_FIELD(info, kernel_count),
                         COUNT_FIELD(info, peak_bytes), COUNT_FIELD(info, intermediate_bytes),
                         COUNT_FIELD(info, live_bytes));
}

PyMethodDef program_functions[] = {
    {"program_run", program_run, METH_VARARGS},
    {"program_interface", program_interface, METH_O},
    {"program_report", program_report, METH_VARARGS},
    {NULL},
};
