/* A job that Python calls: its options, its arrays, and its callbacks. A binding is
 *
 *     struct job job;
 *     PyObject *result = NULL;
 *     if (job_begin(&job, options) && job_input(&job, "field", field, &array) &&
 *         CHECK_WITHOUT_GIL(weft_thing_run(&array, &job.options, &thing)))
 *         result = job.options.plan ? Py_NewRef(Py_None) : thing_wrap(thing);
 *     return job_end(&job, result);
 *
 * where `options` is the dict of keywords that JobOptions in _job.py lists. */
#ifndef PYTHON_JOB_H
#define PYTHON_JOB_H

#include "arrays.h"

enum { JOB_INLINE_REFERENCES = 8 };

struct job {
    weft_job_options options;
    weft_device *home; /* of the first device array */
    /* The rest is job.c's. */
    weft_limits limits;
    PyObject *progress;
    double next_poll;
    bool borrows;
    size_t kept_count;
    PyObject *kept[JOB_INLINE_REFERENCES], *more_kept;
};

/* `options` may be NULL. Call job_end() whether or not this succeeds. */
bool job_begin(struct job *job, PyObject *options);
bool job_set_option(struct job *job, PyObject *name, PyObject *value);
bool job_set_device(struct job *job, PyObject *device);
bool job_set_budget(struct job *job, PyObject *budget);

/* Holds `object`, whose reference it takes, and which may be NULL, until the job ends. */
bool job_keep(struct job *job, PyObject *object);

/* Each describes, without a copy, any array that the package takes. An input may be a number. */
bool job_input(struct job *job, const char *name, PyObject *object, weft_array *array);
bool job_output(struct job *job, const char *name, PyObject *object, weft_array *array);

/* Gives memory to an array that has its dtype, shape and dense strides: on the device of the job's
 * device arrays, or else on the host. If the job only makes a plan it gives none, and None. */
PyObject *job_new_array(struct job *job, weft_array *array);

/* Takes `result`, which is NULL if the job failed, and returns it, or the Plan if one was asked
 * for. Waits for the device if the job used another library's arrays there. */
PyObject *job_end(struct job *job, PyObject *result);

#endif
