/* Descriptions of arrays in host or device memory, and their elements as text. */
#ifndef WEFT_ARRAY_H
#define WEFT_ARRAY_H

#include "buffer.h"

enum { WEFT_MAX_RANK = 32 };

enum weft_array_flag {
    /* The elements' bytes are in the opposite order to this machine's. */
    WEFT_ARRAY_SWAPPED = 1,
    /* A plain number, held in `number`. As with a Python number in NumPy, its dtype (f64, or
     * in `integer`, i64, u64 or bool) gives only its kind, and it takes the precision of the arrays
     * that it meets. */
    WEFT_ARRAY_NUMBER = 2,
    /* The host memory is a mapping of a file, and either shared or never written, so its pages can
     * be dropped and read again. Jobs drop them behind their work, which keeps resident memory
     * flat. With this flag, any other memory would lose its contents. */
    WEFT_ARRAY_MAPPED = 4
};

/* Where an array's elements are. It owns nothing, and may be copied and changed freely. The element
 * (i, j, ...) lies i * strides[0] + j * strides[1] + ... bytes after the first. */
typedef struct weft_array {
    weft_dtype dtype;
    uint32_t flags;      /* of weft_array_flag */
    uint32_t rank;       /* 0: one element */
    void *data;          /* the first element in host memory, at any alignment */
    weft_buffer *buffer; /* or else the buffer that holds the array, */
    uint64_t offset;     /* and the first element's place in it, in bytes */
    union {
        double real;
        int64_t integer;
    } number;
    uint64_t shape[WEFT_MAX_RANK];
    int64_t strides[WEFT_MAX_RANK]; /* in bytes; may be zero or negative */
} weft_array;

/* An array under a name: an input or output of a formula, or a column of a table. */
typedef struct weft_operand {
    const char *name;
    weft_array array;
} weft_operand;

/* `count` consecutive elements. Only an array that is given as an output is ever written. */
WEFT_API weft_array weft_array_on_host(weft_dtype dtype, const void *data, uint64_t count);
WEFT_API weft_array weft_array_on_device(weft_dtype dtype, weft_buffer *buffer, uint64_t count);

WEFT_API weft_array weft_array_number(double value);

/* Sets the rank and shape, and the strides of consecutive elements in C order. */
WEFT_API weft_status weft_array_set_shape(weft_array *array, uint32_t rank, const uint64_t *shape);

/* The number of elements, or UINT64_MAX if the shape is not valid. */
WEFT_API uint64_t weft_array_get_count(const weft_array *array);

/* Copies between host arrays of one dtype and shape that do not overlap, whatever their strides and
 * byte orders. */
WEFT_API weft_status weft_array_copy(const weft_array *to, const weft_array *from);

/* Reads all of `text` as one element, in any locale. A value that the type cannot hold is an error;
 * a float is rounded to the nearest. */
WEFT_API weft_status weft_element_parse(weft_dtype dtype, const char *text, void *out_element);

typedef struct weft_element_text {
    char string[32];
} weft_element_text;

/* The fewest digits that read back as the same element, or "" for a value that is no type. */
WEFT_API weft_element_text weft_element_format(weft_dtype dtype, const void *element);

#endif
