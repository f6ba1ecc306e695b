/* Building graphs, for _graph.py. A tensor comes back as (id, shape, dtype). */
#include "job.h"
#include "kernel.h"
#include "program.h"

DEFINE_HANDLE(graph)

static PyObject *graph_create(PyObject *module, PyObject *unused) {
    weft_graph *graph;
    return check(weft_graph_create(&graph)) ? graph_wrap(graph) : NULL;
}

static PyObject *described(const weft_graph *graph, weft_tensor tensor) {
    weft_array array;
    if (!check(weft_graph_describe(graph, tensor, &array)))
        return NULL;
    return Py_BuildValue("KNN", (unsigned long long)tensor, shape_tuple(&array),
                         dtype_to_numpy(array.dtype));
}

static PyObject *all_described(const weft_graph *graph, const weft_tensor *tensors, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        list_add(&list, described(graph, tensors[i]));
    return list;
}

static int to_dtype(PyObject *object, void *out_dtype) {
    weft_dtype *dtype = out_dtype;
    PyArray_Descr *descriptor;
    if (!PyArray_DescrConverter(object, &descriptor))
        return false;
    *dtype = dtype_from_numpy(descriptor);
    if (!*dtype)
        PyErr_Format(PyExc_TypeError, "a tensor cannot have the dtype %S", descriptor);
    Py_DECREF((PyObject *)descriptor);
    return *dtype != WEFT_DTYPE_NONE;
}

/* A list of integers, which Python has packed into bytes. */
struct packed {
    const void *items;
    size_t size;
};

static int to_packed(PyObject *bytes, void *out_packed) {
    const char *items = PyBytes_AsString(bytes);
    if (items)
        *(struct packed *)out_packed = (struct packed){items, (size_t)PyBytes_Size(bytes)};
    return items != NULL;
}

static int to_flag(PyObject *object, void *out_flag) {
    int truth = PyObject_IsTrue(object);
    *(bool *)out_flag = truth > 0;
    return truth >= 0;
}

static PyObject *graph_input(PyObject *module, PyObject *arguments) {
    weft_graph *graph;
    const char *name;
    weft_dtype dtype;
    struct packed shape;
    weft_tensor tensor;
    if (!PyArg_ParseTuple(arguments, "O&sO&O&", to_graph, &graph, &name, to_dtype, &dtype,
                          to_packed, &shape) ||
        !check(weft_graph_input(graph, name, dtype, (uint32_t)(shape.size / sizeof(uint64_t)),
                                shape.items, &tensor)))
        return NULL;
    return described(graph, tensor);
}

static PyObject *graph_constant(PyObject *module, PyObject *arguments) {
    weft_graph *graph;
    PyObject *value;
    if (!PyArg_ParseTuple(arguments, "O&O", to_graph, &graph, &value))
        return NULL;
    struct job job;
    weft_array array;
    weft_tensor tensor;
    bool made = job_begin(&job, NULL) && job_input(&job, "constant", value, &array) &&
                CHECK_WITHOUT_GIL(weft_graph_constant(graph, &array, &tensor));
    return job_end(&job, made ? described(graph, tensor) : NULL);
}

static PyObject *graph_output(PyObject *module, PyObject *arguments) {
    weft_graph *graph;
    const char *name;
    weft_tensor tensor;
    return none_if(
        PyArg_ParseTuple(arguments, "O&sO&", to_graph, &graph, &name, to_count, &tensor) &&
        check(weft_graph_output(graph, name, tensor)));
}

/* The fields of weft_op_options, by how Python gives them. */
#define VALUE_OPTIONS(X)                                                                           \
    X(name, "s")                                                                                   \
    X(equation, "s")                                                                               \
    X(epsilon, "d")                                                                                \
    X(base, "d")                                                                                   \
    X(ddof, "i") X(decimals, "i") X(stride, "I") X(dilation, "I") X(groups, "I") X(padding, "I")
#define FLAG_OPTIONS(X)                                                                            \
    X(keepdims) X(transpose_a) X(transpose_b) X(interleaved) X(approximate) X(accumulate)
#define LIST_OPTIONS(X) X(axes) X(shape) X(starts) X(ends) X(steps) X(before) X(after)

static bool set_option(weft_op_options *options, PyObject *key, PyObject *value) {
#define NAMES(field) (PyUnicode_CompareWithASCIIString(key, #field) == 0)
#define SET_VALUE(field, format)                                                                   \
    if (NAMES(field))                                                                              \
        return PyArg_Parse(value, format ":" #field, &options->field);
#define SET_FLAG(field)                                                                            \
    if (NAMES(field))                                                                              \
        return to_flag(value, &options->field);
#define SET_LIST(field)                                                                            \
    if (NAMES(field))                                                                              \
        return (options->field = (const void *)PyBytes_AsString(value)) != NULL;
    if (NAMES(axes))
        options->axis_count = (size_t)PyBytes_Size(value) / sizeof *options->axes;
    if (NAMES(shape))
        options->rank = (size_t)PyBytes_Size(value) / sizeof *options->shape;
    if (NAMES(dtype))
        return to_dtype(value, &options->dtype);
    VALUE_OPTIONS(SET_VALUE)
    FLAG_OPTIONS(SET_FLAG)
    LIST_OPTIONS(SET_LIST)
    PyErr_Format(PyExc_TypeError, "no operation has the option %R", key);
    return false;
}

static PyObject *graph_call(PyObject *module, PyObject *arguments) {
    weft_graph *graph;
    const char *operation;
    struct packed operands;
    PyObject *keywords, *key, *value;
    if (!PyArg_ParseTuple(arguments, "O&sO&O!", to_graph, &graph, &operation, to_packed, &operands,
                          &PyDict_Type, &keywords))
        return NULL;
    weft_op_options options = {sizeof options};
    for (Py_ssize_t place = 0; PyDict_Next(keywords, &place, &key, &value);)
        if (!set_option(&options, key, value))
            return NULL;
    weft_tensor tensor;
    if (!check(weft_graph_call(graph, operation, operands.items, operands.size / sizeof tensor,
                               &options, &tensor)))
        return NULL;
    return described(graph, tensor);
}

static PyObject *graph_split(PyObject *module, PyObject *arguments) {
    weft_graph *graph;
    weft_tensor tensor;
    int axis;
    uint64_t count;
    struct packed sizes = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&iO&|O&", to_graph, &graph, to_count, &tensor, &axis,
                          to_count, &count, to_packed, &sizes))
        return NULL;
    weft_tensor *parts = PyMem_Calloc(count, sizeof *parts);
    if (!parts)
        return PyErr_NoMemory();
    bool made = check(weft_graph_split(graph, tensor, axis, sizes.items, count, parts));
    PyObject *list = made ? all_described(graph, parts, count) : NULL;
    PyMem_Free(parts);
    return list;
}

/* `given` is a dict of tensors' ids by variable. */
static PyObject *add_dispatch(weft_graph *graph, weft_module *module,
                              const weft_kernel_options *options, PyObject *given,
                              weft_grid groups) {
    size_t count = (size_t)PyDict_Size(given);
    weft_tensor_argument *arguments = zeroed_items(count, sizeof *arguments), *next = arguments;
    weft_tensor *after = arguments ? zeroed_items(count, sizeof *after) : NULL;
    bool made = after != NULL;
    PyObject *name, *id;
    for (Py_ssize_t place = 0; made && PyDict_Next(given, &place, &name, &id); next++)
        made = PyArg_Parse(name, "s", &next->name) && to_count(id, &next->tensor);
    made =
        made && check(weft_graph_dispatch(graph, module, options, arguments, count, groups, after));
    PyObject *list = made ? all_described(graph, after, count) : NULL;
    PyMem_Free(arguments);
    PyMem_Free(after);
    return list;
}

static PyObject *graph_dispatch(PyObject *self, PyObject *arguments) {
    weft_graph *graph;
    weft_module *module;
    weft_kernel_options options;
    PyObject *given;
    weft_grid groups;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!O&", to_graph, &graph, to_module, &module,
                          to_kernel_options, &options, &PyDict_Type, &given, to_grid, &groups))
        return NULL;
    PyObject *list = add_dispatch(graph, module, &options, given, groups);
    PyMem_Free((void *)options.constants);
    return list;
}

static PyObject *graph_compile(PyObject *module, PyObject *arguments) {
    weft_graph *graph;
    weft_program_options options = {sizeof options};
    PyObject *keywords;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&O!", to_graph, &graph, to_flag, &options.unoptimized,
                          to_flag, &options.own_products, to_flag, &options.half_weights,
                          &PyDict_Type, &keywords))
        return NULL;
    struct job job;
    weft_program *program;
    PyObject *result = NULL;
    if (job_begin(&job, keywords) &&
        CHECK_WITHOUT_GIL(weft_graph_compile(graph, &options, &job.options, &program)))
        result = job.options.plan ? Py_NewRef(Py_None) : program_wrap(program);
    return job_end(&job, result);
}

PyMethodDef graph_functions[] = {
    {"graph_create", graph_create, METH_NOARGS},
    {"graph_input", graph_input, METH_VARARGS},
    {"graph_constant", graph_constant, METH_VARARGS},
    {"graph_output", graph_output, METH_VARARGS},
    {"graph_call", graph_call, METH_VARARGS},
    {"graph_split", graph_split, METH_VARARGS},
    {"graph_dispatch", graph_dispatch, METH_VARARGS},
    {"graph_compile", graph_compile, METH_VARARGS},
    {NULL},
};
