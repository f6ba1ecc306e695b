#include "formula.h"

enum { CACHED_FORMULAS = 256 };

PyTypeObject *formula_type;

static PyObject *input_names(const weft_formula_info *info) {
    PyObject *names = PyTuple_New((Py_ssize_t)info->input_count);
    for (size_t i = 0; names && i < info->input_count; i++) {
        PyObject *name = PyUnicode_InternFromString(info->inputs[i]->name);
        if (!name || PyTuple_SetItem(names, (Py_ssize_t)i, name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

static PyObject *create(PyTypeObject *type, PyObject *text, weft_dtype precision) {
    Py_ssize_t length;
    const char *bytes = PyUnicode_AsUTF8AndSize(text, &length);
    struct formula *self = bytes ? instance_create(type) : NULL;
    if (!self)
        return NULL;
    self->precision = precision;
    weft_formula_options options = {sizeof options, .length = (size_t)length,
                                    .precision = precision};
    if (!check(weft_formula_create(bytes, &options, &self->handle)) ||
        !(self->inputs = input_names(weft_formula_get_info(self->handle))))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *construct(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"text", "precision", NULL};
    PyObject *text;
    weft_dtype precision = WEFT_DTYPE_NONE;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "U|O&:Formula", names, &text,
                                     to_precision, &precision))
        return NULL;
    return create(type, text, precision);
}

static void destroy(PyObject *object) {
    struct formula *self = (struct formula *)object;
    weft_formula_release(self->handle);
    Py_XDECREF(self->inputs);
    instance_free(object);
}

int to_formula(PyObject *formula, void *out_formula) {
    struct formula *self;
    if (!PyArg_Parse(formula, "O!", formula_type, &self))
        return false;
    *(weft_formula **)out_formula = self->handle;
    return true;
}

static bool drop_oldest(PyObject *cache) {
    PyObject *text;
    PyDict_Next(cache, &(Py_ssize_t){0}, &text, NULL);
    Py_INCREF(text);
    bool dropped = PyDict_DelItem(cache, text) == 0;
    Py_DECREF(text);
    return dropped;
}

PyObject *formula_cached(PyObject *text, weft_dtype precision) {
    static PyObject *caches[2];
    PyObject **cache = &caches[precision == WEFT_F32];
    if (!*cache && !(*cache = PyDict_New()))
        return NULL;
    PyObject *formula = PyDict_GetItemWithError(*cache, text);
    if (formula || PyErr_Occurred())
        return Py_XNewRef(formula);
    formula = create(formula_type, text, precision);
    if (formula && (PyDict_SetItem(*cache, text, formula) < 0 ||
                    (PyDict_Size(*cache) > CACHED_FORMULAS && !drop_oldest(*cache))))
        Py_CLEAR(formula);
    return formula;
}

static PyObject *formula_info(PyObject *module, PyObject *arguments) {
    struct formula *self;
    if (!PyArg_ParseTuple(arguments, "O!", formula_type, &self))
        return NULL;
    const weft_formula_info *info = weft_formula_get_info(self->handle);
    PyObject *outputs = PyList_New(0);
    for (size_t i = 0; outputs && i < info->output_count; i++)
        list_add(&outputs, Py_BuildValue("z", info->outputs[i]->name));
    return Py_BuildValue("{ss sO sN sN ss}", FIELD(info, text), FIELD(self, inputs), "outputs",
                         outputs, "has_reductions", PyBool_FromLong(info->has_reductions),
                         "precision", self->precision == WEFT_F32 ? "f32" : "f64");
}

PyMethodDef formula_functions[] = {
    {"formula_info", formula_info, METH_VARARGS},
    {NULL},
};

bool formula_add_type(PyObject *module) {
    static PyType_Slot slots[] = {
        {Py_tp_new, construct}, {Py_tp_dealloc, destroy}, {Py_tp_methods, formula_methods}, {0}};
    static PyType_Spec spec = {"weft._core.Formula", sizeof(struct formula), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    return (formula_type = type_add(module, &spec)) != NULL;
}
