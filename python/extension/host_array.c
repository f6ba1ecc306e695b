#include "arrays.h"

/* The pages of a smaller mapping are not worth dropping. */
enum { LEAST_MAPPED_SIZE = 1 << 20 };

static const int type_numbers[] = {
    [WEFT_BOOL] = NPY_BOOL,   [WEFT_I8] = NPY_INT8,     [WEFT_U8] = NPY_UINT8,
    [WEFT_I16] = NPY_INT16,   [WEFT_U16] = NPY_UINT16,  [WEFT_I32] = NPY_INT32,
    [WEFT_U32] = NPY_UINT32,  [WEFT_I64] = NPY_INT64,   [WEFT_U64] = NPY_UINT64,
    [WEFT_F16] = NPY_FLOAT16, [WEFT_F32] = NPY_FLOAT32, [WEFT_F64] = NPY_FLOAT64,
};

weft_dtype dtype_from_numpy(PyArray_Descr *dtype) {
    int number = dtype->type_num;
    /* C has two names for a 64-bit integer, and so has NumPy. */
    if (PyTypeNum_ISINTEGER(number) && PyDataType_ELSIZE(dtype) == sizeof(int64_t))
        return PyTypeNum_ISSIGNED(number) ? WEFT_I64 : WEFT_U64;
    weft_dtype found = WEFT_F64;
    while (found != WEFT_DTYPE_NONE && type_numbers[found] != number)
        found--;
    return found;
}

PyArray_Descr *dtype_to_numpy(weft_dtype dtype) {
    return PyArray_DescrFromType(type_numbers[dtype]);
}

static bool flag_if_mapped(PyArrayObject *host, weft_array *array) {
    while (PyArray_BASE(host) && PyArray_Check(PyArray_BASE(host)))
        host = (PyArrayObject *)PyArray_BASE(host);
    if (!PyArray_BASE(host) || PyArray_NBYTES(host) < LEAST_MAPPED_SIZE)
        return true;
    PyObject *answer = package_call("weft._arrays", "can_drop_pages", "(O)", host);
    if (answer == Py_True)
        array->flags |= WEFT_ARRAY_MAPPED;
    Py_XDECREF(answer);
    return answer != NULL;
}

bool check_rank(Py_ssize_t rank) {
    if (rank > WEFT_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "an array has %zd axes, and weft takes %d", rank,
                     WEFT_MAX_RANK);
    return rank <= WEFT_MAX_RANK;
}

bool host_array_describe(PyArrayObject *host, weft_array *array) {
    int rank = PyArray_NDIM(host);
    if (!check_rank(rank))
        return false;
    /* Field by field, since clearing the unused axes shows in a small call's time. */
    array->dtype = dtype_from_numpy(PyArray_DESCR(host));
    array->flags = PyArray_ISBYTESWAPPED(host) ? WEFT_ARRAY_SWAPPED : 0;
    array->rank = (uint32_t)rank;
    array->data = PyArray_DATA(host);
    array->buffer = NULL;
    array->offset = 0;
    for (int axis = 0; axis < rank; axis++) {
        array->shape[axis] = (uint64_t)PyArray_DIM(host, axis);
        array->strides[axis] = PyArray_STRIDE(host, axis);
    }
    return flag_if_mapped(host, array);
}

PyObject *host_array_create(weft_array *array, PyObject *owner) {
    npy_intp shape[WEFT_MAX_RANK], strides[WEFT_MAX_RANK];
    for (uint32_t axis = 0; axis < array->rank; axis++) {
        shape[axis] = (npy_intp)array->shape[axis];
        strides[axis] = (npy_intp)array->strides[axis];
    }
    PyObject *host = PyArray_NewFromDescr(&PyArray_Type, dtype_to_numpy(array->dtype),
                                          (int)array->rank, shape, strides, array->data, 0, NULL);
    if (host && !array->data)
        array->data = PyArray_DATA((PyArrayObject *)host);
    else if (host && PyArray_SetBaseObject((PyArrayObject *)host, Py_NewRef(owner)) < 0)
        Py_CLEAR(host);
    return host;
}
