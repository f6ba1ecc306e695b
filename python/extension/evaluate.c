/* The calls that take a formula's operands. One on NumPy arrays and numbers runs no Python code. */
#include "formula.h"
#include "job.h"

enum { INLINE_OPERANDS = 8 };

/* The parameters before KEYWORD_ONLY are positional too. The job has the other keywords. */
enum parameter { FORMULA, INPUTS, OUT, DEVICE, BUDGET, OUTPUTS, PRECISION, PARAMETER_COUNT };
enum { KEYWORD_ONLY = OUTPUTS };
static const char *const parameter_names[] = {"formula", "inputs",  "out",      "device",
                                              "budget",  "outputs", "precision"};

struct operands {
    weft_operand *items;
    size_t count;
    weft_operand room[INLINE_OPERANDS];
};

struct call {
    struct job job;
    PyObject *given[PARAMETER_COUNT]; /* NULL also for None */
    struct formula *formula;
    struct operands inputs, outputs;
    bool is_lazy; /* an input is Dask's, so binding has stopped */
};

static bool set_keyword(struct call *call, PyObject *name, PyObject *value) {
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        if (PyUnicode_CompareWithASCIIString(name, parameter_names[i]) != 0)
            continue;
        if (call->given[i]) {
            PyErr_Format(PyExc_TypeError, "the argument %R is given twice", name);
            return false;
        }
        call->given[i] = value;
        return true;
    }
    return job_set_option(&call->job, name, value);
}

static bool read_arguments(struct call *call, PyObject *const *values, Py_ssize_t count,
                           PyObject *keywords) {
    Py_ssize_t first = call->given[FORMULA] ? INPUTS : FORMULA;
    if (first + count > KEYWORD_ONLY) {
        PyErr_SetString(PyExc_TypeError, "the arguments after 'budget' need their keywords");
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        call->given[first + i] = values[i];
    for (Py_ssize_t i = 0; keywords && i < PyTuple_Size(keywords); i++)
        if (!set_keyword(call, PyTuple_GetItem(keywords, i), values[count + i]))
            return false;
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (call->given[i] == Py_None)
            call->given[i] = NULL;
    return (!call->given[DEVICE] || job_set_device(&call->job, call->given[DEVICE])) &&
           (!call->given[BUDGET] || job_set_budget(&call->job, call->given[BUDGET]));
}

static bool find_formula(struct call *call) {
    PyObject *formula = call->given[FORMULA], *precision = call->given[PRECISION];
    if (formula && PyUnicode_Check(formula)) {
        weft_dtype dtype = WEFT_DTYPE_NONE;
        if ((precision && !to_precision(precision, &dtype)) ||
            !job_keep(&call->job, formula = formula_cached(formula, dtype)))
            return false;
    } else if (!formula || !PyObject_TypeCheck(formula, formula_type)) {
        PyErr_SetString(PyExc_TypeError, "the formula must be text or a Formula");
        return false;
    } else if (precision) {
        PyErr_SetString(PyExc_TypeError, "a Formula gets its precision when it is made");
        return false;
    }
    call->formula = (struct formula *)formula;
    return true;
}

static bool reserve(struct call *call, struct operands *operands, size_t count) {
    operands->count = 0;
    operands->items = operands->room;
    if (count <= INLINE_OPERANDS)
        return true;
    PyObject *memory = PyByteArray_FromStringAndSize(NULL, count * sizeof *operands->items);
    if (!job_keep(&call->job, memory))
        return false;
    operands->items = (weft_operand *)PyByteArray_AsString(memory);
    return true;
}

static bool is_from_dask(PyObject *value) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyArray_Type || !(PyType_GetFlags(type) & Py_TPFLAGS_HEAPTYPE) ||
        PyType_IsSubtype(type, device_array_type))
        return false;
    return PyObject_HasAttrString((PyObject *)type, "__dask_graph__") &&
           PyObject_HasAttrString((PyObject *)type, "rechunk");
}

static bool bind_inputs(struct call *call) {
    PyObject *given = call->given[INPUTS], *names = call->formula->inputs;
    if (!given || !PyDict_CheckExact(given)) {
        given = package_call("weft._arrays", "as_dict", "(OO)", given ? given : Py_None, names);
        if (!job_keep(&call->job, given))
            return false;
    }
    call->given[INPUTS] = given;
    const weft_formula_info *info = weft_formula_get_info(call->formula->handle);
    if (!reserve(call, &call->inputs, info->input_count))
        return false;
    for (size_t i = 0; i < info->input_count; i++) {
        PyObject *value = PyDict_GetItemWithError(given, PyTuple_GetItem(names, (Py_ssize_t)i));
        if (!value && PyErr_Occurred())
            return false;
        if (!value)
            continue;
        if ((call->is_lazy = is_from_dask(value)))
            return true;
        weft_operand *input = &call->inputs.items[call->inputs.count++];
        input->name = info->inputs[i]->name;
        if (!job_input(&call->job, input->name, value, &input->array))
            return false;
    }
    return true;
}

/* Adds the names that the formula does not use, which the library may suggest in its message. */
static bool add_unused_names(struct call *call) {
    struct operands *inputs = &call->inputs;
    const weft_operand *used = inputs->items;
    size_t used_count = inputs->count;
    if (!reserve(call, inputs, used_count + (size_t)PyDict_Size(call->given[INPUTS])))
        return false;
    memmove(inputs->items, used, used_count * sizeof *used);
    inputs->count = used_count;
    PyObject *key;
    for (Py_ssize_t place = 0; PyDict_Next(call->given[INPUTS], &place, &key, NULL);) {
        if (!PyUnicode_CheckExact(key) || PySequence_Contains(call->formula->inputs, key))
            continue;
        if (!(inputs->items[inputs->count++].name = PyUnicode_AsUTF8AndSize(key, NULL)))
            return false;
    }
    return true;
}

static weft_status describe_outputs(struct call *call) {
    return weft_formula_describe(call->formula->handle, call->inputs.items, call->inputs.count,
                                 call->outputs.items, call->outputs.count, &call->job.options);
}

static bool describe(struct call *call) {
    weft_status status = describe_outputs(call);
    if (status == WEFT_ERROR_SOURCE)
        return add_unused_names(call) && check(describe_outputs(call));
    return check(status);
}

/* As in NumPy, a result is in Fortran's order if all the inputs of its rank run that way. */
static void follow_inputs_order(const struct operands *inputs, weft_array *output) {
    uint32_t last = output->rank - 1;
    bool reversed = false;
    for (size_t i = 0; i < inputs->count; i++) {
        const weft_array *input = &inputs->items[i].array;
        if (input->rank != output->rank || input->shape[0] < 2 || input->shape[last] < 2)
            continue;
        if (!input->strides[0] || llabs(input->strides[0]) >= llabs(input->strides[last]))
            return;
        reversed = true;
    }
    int64_t stride = (int64_t)weft_dtype_size(output->dtype);
    for (uint32_t axis = 0; reversed && axis <= last; axis++) {
        output->strides[axis] = stride;
        stride *= (int64_t)output->shape[axis];
    }
}

/* The array that the output goes to, which is `given` unless that is NULL. */
static PyObject *bind_output(struct call *call, weft_operand *output, PyObject *given) {
    if (given)
        return job_output(&call->job, output->name ? output->name : "out", given, &output->array)
                   ? Py_NewRef(given)
                   : NULL;
    if (output->array.rank > 1 && !call->job.home)
        follow_inputs_order(&call->inputs, &output->array);
    return job_new_array(&call->job, &output->array);
}

static bool run(struct call *call) {
    return CHECK_WITHOUT_GIL(weft_formula_evaluate(call->formula->handle, call->inputs.items,
                                                   call->inputs.count, call->outputs.items,
                                                   call->outputs.count, &call->job.options));
}

/* A new result of rank 0 on the host is a NumPy scalar. Takes the reference to `result`. */
static PyObject *present(PyObject *result) {
    return PyArray_CheckExact(result) ? PyArray_Return((PyArrayObject *)result) : result;
}

static PyObject *evaluate_value(struct call *call) {
    reserve(call, &call->outputs, 1);
    weft_operand *output = &call->outputs.items[call->outputs.count++];
    output->name = NULL;
    PyObject *result = describe(call) ? bind_output(call, output, call->given[OUT]) : NULL;
    if (result && !run(call))
        Py_CLEAR(result);
    return result && !call->given[OUT] ? present(result) : result;
}

/* A dict of the caller's array, or else None, for each output that it names. */
static PyObject *name_outputs(struct call *call) {
    PyObject *names = call->given[OUTPUTS], *out = call->given[OUT], *name;
    PyObject *results = package_call("weft._formula", "requested_outputs", "(OO)",
                                     names ? names : Py_None, out ? out : Py_None);
    if (!job_keep(&call->job, results) ||
        !reserve(call, &call->outputs, (size_t)PyDict_Size(results)))
        return NULL;
    for (Py_ssize_t place = 0; PyDict_Next(results, &place, &name, NULL);)
        if (!PyArg_Parse(name, "z", &call->outputs.items[call->outputs.count++].name))
            return NULL;
    return results;
}

static PyObject *evaluate_named(struct call *call) {
    PyObject *given = name_outputs(call), *name, *array;
    PyObject *results = given && describe(call) ? PyDict_New() : NULL;
    if (!results || !job_keep(&call->job, results))
        return NULL;
    weft_operand *output = call->outputs.items;
    for (Py_ssize_t place = 0; PyDict_Next(given, &place, &name, &array); output++) {
        PyObject *result = bind_output(call, output, array == Py_None ? NULL : array);
        if (!job_keep(&call->job, result) || PyDict_SetItem(results, name, result) < 0)
            return NULL;
    }
    if (!run(call))
        return NULL;
    for (Py_ssize_t place = 0; PyDict_Next(given, &place, &name, &array);) {
        if (array != Py_None)
            continue;
        PyObject *result = present(Py_NewRef(PyDict_GetItem(results, name)));
        if (!job_keep(&call->job, result) || PyDict_SetItem(results, name, result) < 0)
            return NULL;
    }
    return Py_NewRef(results);
}

static PyObject *evaluate_call(struct call *call) {
    PyObject *out = call->given[OUT];
    bool named = call->given[OUTPUTS] || (out && PyDict_Check(out));
    return named ? evaluate_named(call) : evaluate_value(call);
}

static PyObject *describe_call(struct call *call) {
    PyObject *described = name_outputs(call) && describe(call) ? PyList_New(0) : NULL;
    for (size_t i = 0; described && i < call->outputs.count; i++) {
        const weft_array *array = &call->outputs.items[i].array;
        list_add(&described, Py_BuildValue("NN", dtype_to_numpy(array->dtype), shape_tuple(array)));
    }
    return described;
}

static PyObject *translate_call(struct call *call) {
    char *wgsl;
    if (!name_outputs(call) || !describe(call) ||
        !CHECK_WITHOUT_GIL(weft_formula_translate(call->formula->handle, call->inputs.items,
                                                  call->inputs.count, call->outputs.items,
                                                  call->outputs.count, &call->job.options, &wgsl)))
        return NULL;
    return text_take(wgsl);
}

/* Passes the call on, with every argument by its keyword. */
static PyObject *evaluate_lazily(struct call *call, PyObject *const *values, PyObject *keywords) {
    PyObject *given = PyDict_New();
    if (!job_keep(&call->job, given))
        return NULL;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_Size(keywords); i++)
        if (PyDict_SetItem(given, PyTuple_GetItem(keywords, i), values[i]) < 0)
            return NULL;
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (call->given[i] && PyDict_SetItemString(given, parameter_names[i], call->given[i]) < 0)
            return NULL;
    return package_call("weft._formula", "evaluate_lazily", "(O)", given);
}

static PyObject *serve(PyObject *(*action)(struct call *call), PyObject *formula,
                       PyObject *const *values, Py_ssize_t count, PyObject *keywords) {
    struct call call;
    memset(call.given, 0, sizeof call.given);
    call.given[FORMULA] = formula;
    call.is_lazy = false;
    bool ready = job_begin(&call.job, NULL) && read_arguments(&call, values, count, keywords) &&
                 find_formula(&call) && bind_inputs(&call);
    if (ready && call.is_lazy && action == evaluate_call)
        return job_end(&call.job, evaluate_lazily(&call, values + count, keywords));
    if (ready && call.is_lazy)
        PyErr_SetString(PyExc_TypeError, "only evaluate() takes Dask arrays");
    return job_end(&call.job, ready && !call.is_lazy ? action(&call) : NULL);
}

#define DEFINE_ENTRY(name, action, formula)                                                        \
    static PyObject *name(PyObject *self, PyObject *const *values, Py_ssize_t count,               \
                          PyObject *keywords) {                                                    \
        return serve(action, formula, values, count, keywords);                                    \
    }
DEFINE_ENTRY(evaluate, evaluate_call, NULL)
DEFINE_ENTRY(evaluate_method, evaluate_call, self)
DEFINE_ENTRY(formula_describe, describe_call, NULL)
DEFINE_ENTRY(formula_translate, translate_call, NULL)

#define ENTRY(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS

PyMethodDef evaluate_functions[] = {
    {"evaluate", ENTRY(evaluate),
     "evaluate(formula, inputs=None, out=None, device='auto', budget=None, *, outputs=None, "
     "precision=None, limits=None, progress=None, plan=False)\n--\n\n"
     "Evaluates a formula over arrays, with NumPy's values and types.\n\n"
     "inputs     a mapping or a DataFrame, of arrays and numbers by name\n"
     "out        the array to fill, or a dict of them by output\n"
     "device     a Device or its id; 'auto' is where the work should finish first\n"
     "budget     the most memory to hold on the device, in bytes or as '2G'\n"
     "outputs    the names of the outputs to return, in a dict; default: the last value\n"
     "precision  'f32' computes f64 terms in f32\n"
     "limits     limits below the device's own, such as 'webgpu'\n"
     "progress   called with a Progress during a long job, which stops if that raises\n"
     "plan       runs nothing, and returns the Plan"},
    {"formula_describe", ENTRY(formula_describe)},
    {"formula_translate", ENTRY(formula_translate)},
    {NULL},
};

PyMethodDef formula_methods[] = {
    {"evaluate", ENTRY(evaluate_method),
     "evaluate($self, inputs=None, out=None, device='auto', budget=None, *, outputs=None, "
     "limits=None, progress=None, plan=False)\n--\n\nAs weft.evaluate."},
    {NULL},
};
