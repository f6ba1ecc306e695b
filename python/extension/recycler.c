/* Keeps the memory of a few large results, once they are freed, for the next of the same size. The
 * system's clearing of fresh pages takes longer than most formulas do. The GIL guards all of it. */
#include "arrays.h"

enum { MOST_BLOCKS = 4, MOST_BYTES = 256 << 20 };

/* The oldest first. */
static struct block {
    void *memory;
    size_t size;
} blocks[MOST_BLOCKS];
static size_t block_count, kept_bytes;

static PyDataMemAllocator numpy; /* its default allocator, from which all blocks come */

static void *take(size_t index) {
    void *memory = blocks[index].memory;
    kept_bytes -= blocks[index].size;
    memmove(&blocks[index], &blocks[index + 1], (--block_count - index) * sizeof *blocks);
    return memory;
}

static void free_oldest(void) {
    size_t size = blocks[0].size;
    numpy.free(numpy.ctx, take(0), size);
}

void recycler_empty(void) {
    while (block_count)
        free_oldest();
}

static void *allocate(void *context, size_t size) {
    for (size_t i = block_count; i--;)
        if (blocks[i].size == size)
            return take(i);
    /* So that what is kept never adds to the peak of a program whose sizes vary. */
    recycler_empty();
    return numpy.malloc(context, size);
}

static void keep(void *context, void *memory, size_t size) {
    if (!memory || !recycler_takes(size)) {
        numpy.free(context, memory, size);
        return;
    }
    while (block_count == MOST_BLOCKS || kept_bytes + size > MOST_BYTES)
        free_oldest();
    blocks[block_count++] = (struct block){memory, size};
    kept_bytes += size;
}

bool recycler_takes(uint64_t size) {
    return size >= (1 << 20) && size <= MOST_BYTES;
}

static PyObject *own_handler(void) {
    static PyDataMem_Handler handler = {"weft_results", 1};
    static PyObject *capsule;
    if (capsule)
        return capsule;
    const PyDataMem_Handler *usual = PyCapsule_GetPointer(PyDataMem_DefaultHandler, "mem_handler");
    if (!usual)
        return NULL;
    handler.allocator = numpy = usual->allocator;
    handler.allocator.malloc = allocate;
    handler.allocator.free = keep;
    return capsule = PyCapsule_New(&handler, "mem_handler", NULL);
}

static bool set_handler(PyObject *handler) {
    PyObject *previous = handler ? PyDataMem_SetHandler(handler) : NULL;
    Py_XDECREF(previous);
    return previous != NULL;
}

PyObject *recycler_create(weft_array *array) {
    PyObject *current = PyDataMem_GetHandler();
    if (!current)
        return NULL;
    bool is_users = current != PyDataMem_DefaultHandler;
    Py_DECREF(current);
    if (is_users)
        return host_array_create(array, NULL);
    if (!set_handler(own_handler()))
        return NULL;
    PyObject *host = host_array_create(array, NULL), *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    if (!set_handler(PyDataMem_DefaultHandler))
        Py_CLEAR(host);
    if (type)
        PyErr_Restore(type, error, traceback);
    return host;
}
