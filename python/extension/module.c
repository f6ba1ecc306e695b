/* weft._core, the part of the Python package that is written in C. */
#define IMPORTS_NUMPY
#include "core.h"

PyTypeObject *type_add(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    if (type && PyModule_AddType(module, type) < 0)
        Py_CLEAR(type);
    return type;
}

void *instance_create(PyTypeObject *type) {
    return ((allocfunc)PyType_GetSlot(type, Py_tp_alloc))(type, 0);
}

void instance_free(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

static bool fill(PyObject *module) {
#define X(name) name##_functions,
    PyMethodDef *tables[] = {FUNCTION_TABLES(X)};
#undef X
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return false;
    return PyModule_AddStringConstant(module, "version", weft_version()) == 0 &&
           device_array_add_type(module) && formula_add_type(module);
}

PyMODINIT_FUNC PyInit__core(void);
PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "weft._core", .m_size = -1};
    if (PyArray_ImportNumPyAPI() < 0)
        return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
