/* weft.pairs. */
#include "space.h"

struct side {
    weft_points points;
    weft_lattice lattice;
};

/* Of a dict of arrays or numbers by name. They last as long as the job. */
static const weft_operand *describe_all(struct job *job, PyObject *given, size_t *out_count) {
    *out_count = (size_t)PyDict_Size(given);
    PyObject *memory =
        PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)((*out_count + 1) * sizeof(weft_operand)));
    if (!job_keep(job, memory))
        return NULL;
    weft_operand *operands = (weft_operand *)PyByteArray_AsString(memory), *next = operands;
    PyObject *name, *value;
    for (Py_ssize_t place = 0; PyDict_Next(given, &place, &name, &value); next++)
        if (!PyArg_Parse(name, "s", &next->name) ||
            !job_input(job, next->name, value, &next->array))
            return NULL;
    return operands;
}

/* `given` is a dict of fields, or a Lattice. */
static bool describe_side(struct job *job, PyObject *given, struct side *side) {
    side->points = (weft_points){sizeof side->points};
    if (PyDict_Check(given))
        return (side->points.fields = describe_all(job, given, &side->points.field_count));
    side->points.lattice = &side->lattice;
    return to_lattice(given, &side->lattice);
}

struct request {
    weft_formula *formula;
    PyObject *points, *others, *numbers, *out;
    weft_pairs_options options;
    weft_dtype precision;
};

static PyObject *compute(struct job *job, struct request *r) {
    struct side rows, columns;
    const weft_points *others = r->others == Py_None ? NULL : &columns.points;
    weft_array described, array;
    if (!describe_side(job, r->points, &rows) ||
        (others && !describe_side(job, r->others, &columns)) ||
        !(r->options.numbers = describe_all(job, r->numbers, &r->options.number_count)) ||
        !check(weft_pairs_describe(r->formula, &rows.points, others, &r->options, &described)))
        return NULL;
    array = (weft_array){r->precision ? r->precision : described.dtype};
    PyObject *result = NULL;
    if (r->out != Py_None)
        result = job_output(job, "out", r->out, &array) ? Py_NewRef(r->out) : NULL;
    else if (check(weft_array_set_shape(&array, described.rank, described.shape)))
        result = job_new_array(job, &array);
    if (result && !CHECK_WITHOUT_GIL(weft_pairs_evaluate(r->formula, &rows.points, others,
                                                         &r->options, &array, &job->options)))
        Py_CLEAR(result);
    return result;
}

static PyObject *pairs_evaluate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *coordinates[3] = {NULL};
    struct request r = {.options = {sizeof r.options, .coordinates = coordinates}};
    PyObject *options;
    int reduce, once, self_pairs;
    if (!PyArg_ParseTuple(arguments, "O&OOO!ipp(zzz)O&OO!", to_formula, &r.formula, &r.points,
                          &r.others, &PyDict_Type, &r.numbers, &reduce, &once, &self_pairs,
                          &coordinates[0], &coordinates[1], &coordinates[2], to_precision,
                          &r.precision, &r.out, &PyDict_Type, &options))
        return NULL;
    r.options.reduce = reduce;
    r.options.once = once;
    r.options.self_pairs = self_pairs;
    for (size_t i = 0; i < COUNT_OF(coordinates) && coordinates[i]; i++)
        r.options.coordinate_count++;
    struct job job;
    return job_end(&job, job_begin(&job, options) ? compute(&job, &r) : NULL);
}

PyMethodDef pairs_functions[] = {{"pairs_evaluate", pairs_evaluate, METH_VARARGS}, {NULL}};
