#include "science/pairs/points.h"

#include "base/error.h"
#include "formula/numbers.h"
#include "io/array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { AT_ONCE = 256, BETWEEN_DROPS = 1 << 18 };

static const char *const axis_names[3] = {"x", "y", "z"};

static weft_status check_field(struct points *points, size_t index) {
    const weft_operand *field = &points->given.fields[index];
    if (!field->name)
        return FAIL(WEFT_ERROR_ARGUMENT, "field %zu of %s has no name", index, points->title);
    struct slot first;
    points_find(points, field->name, &first);
    if (first.array != &field->array)
        return FAIL(WEFT_ERROR_ARGUMENT, "%s have two fields '%s'", points->title, field->name);
    TRY(array_check_description(&field->array));
    if (field->array.buffer)
        return FAIL(WEFT_ERROR_UNSUPPORTED, "the field '%s' must be in host memory", field->name);
    if (!points->given.lattice && field->array.rank != 1)
        return FAIL(WEFT_ERROR_ARGUMENT, "the field '%s' has the shape %s, but needs one axis",
                    field->name, array_shape_text(&field->array).string);
    if (!points->given.lattice && !index)
        points->shape = field->array;
    if (!array_same_shape(&field->array, &points->shape))
        return FAIL(WEFT_ERROR_ARGUMENT, "the field '%s' has the shape %s, but %s have %s",
                    field->name, array_shape_text(&field->array).string, points->title,
                    array_shape_text(&points->shape).string);
    return WEFT_OK;
}

weft_status points_init(struct points *points, const weft_points *given, const char *title) {
    *points = (struct points){.title = title, .shape.dtype = WEFT_F64};
    TRY(options_read(&points->given, sizeof points->given, given));
    if (points->given.field_count ? !points->given.fields : !points->given.lattice)
        return FAIL(WEFT_ERROR_ARGUMENT, "%s need a field or a lattice", title);
    if (points->given.lattice)
        TRY(weft_array_set_shape(&points->shape, 3, points->given.lattice->counts));
    for (size_t i = 0; i < points->given.field_count; i++)
        TRY(check_field(points, i));
    points->count = weft_array_get_count(&points->shape);
    return WEFT_OK;
}

bool points_find(const struct points *points, const char *name, struct slot *out_slot) {
    for (unsigned axis = 0; points->given.lattice && axis < 3; axis++)
        if (!strcmp(name, axis_names[axis])) {
            *out_slot = (struct slot){axis_names[axis], .axis = axis};
            return true;
        }
    for (size_t i = 0; i < points->given.field_count; i++) {
        const weft_operand *field = &points->given.fields[i];
        if (!strcmp(name, field->name)) {
            *out_slot = (struct slot){field->name, &field->array};
            return true;
        }
    }
    return false;
}

bool points_same_slots(const struct points *a, const struct points *b) {
    bool same = a->slots.count == b->slots.count;
    for (uint32_t i = 0; same && i < a->slots.count; i++)
        same = a->slots.items[i].name == b->slots.items[i].name;
    return same;
}

static void read_lattice(const weft_lattice *lattice, unsigned axis, uint64_t first, uint64_t count,
                         double *values) {
    for (uint64_t done = 0; done < count;) {
        uint64_t line = (first + done) / lattice->counts[2],
                 k = (first + done) % lattice->counts[2];
        uint64_t i = line / lattice->counts[1], j = line % lattice->counts[1];
        double start = lattice->origin[axis] + (double)i * lattice->steps[0][axis] +
                       (double)j * lattice->steps[1][axis];
        for (; k < lattice->counts[2] && done < count; k++)
            values[done++] = start + (double)k * lattice->steps[2][axis];
    }
}

/* The elements' bits, with zeros above them. */
static void read_elements(const weft_array *array, uint64_t first, uint64_t count,
                          uint64_t *elements) {
    union {
        uint8_t bytes[AT_ONCE];
        uint16_t halves[AT_ONCE];
        uint32_t words[AT_ONCE];
    } narrow;
    size_t size = weft_dtype_size(array->dtype);
    if (size == sizeof *elements) {
        array_gather(array, first, count, elements);
        return;
    }
    array_gather(array, first, count, &narrow);
    for (uint64_t i = 0; i < count; i++)
        elements[i] = size == 1 ? narrow.bytes[i] : size == 2 ? narrow.halves[i] : narrow.words[i];
}

/* At most AT_ONCE values, from the field's own origin. */
static void read_slot(const struct points *points, const struct slot *slot, uint64_t first,
                      uint64_t count, double *values) {
    if (!slot->array) {
        read_lattice(points->given.lattice, slot->axis, first, count, values);
    } else if (slot->array->dtype == WEFT_F64) {
        array_gather(slot->array, first, count, values);
    } else if (slot->array->dtype == WEFT_F32) {
        float narrow[AT_ONCE];
        array_gather(slot->array, first, count, narrow);
        for (uint64_t i = 0; i < count; i++)
            values[i] = narrow[i];
    } else {
        uint64_t elements[AT_ONCE];
        read_elements(slot->array, first, count, elements);
        for (uint64_t i = 0; i < count; i++)
            values[i] = number_to_real(number_from_element(slot->array->dtype, elements[i]));
    }
}

/* For a pass over a whole field that has come to `first`. */
static void drop_behind(const struct slot *slot, uint64_t first) {
    if (slot->array && first && first % BETWEEN_DROPS == 0)
        array_drop_pages(slot->array, first - BETWEEN_DROPS, BETWEEN_DROPS);
}

/* Integers are often labels, and two that round to one float would compare equal. */
static weft_status check_integers(const struct points *points, const struct slot *slot,
                                  weft_dtype real) {
    uint64_t elements[AT_ONCE];
    for (uint64_t first = 0; first < points->count; first += AT_ONCE) {
        uint64_t count = MIN(points->count - first, AT_ONCE);
        read_elements(slot->array, first, count, elements);
        for (uint64_t i = 0; i < count; i++) {
            struct number number = number_from_element(slot->array->dtype, elements[i]);
            double value = number_to_real(number);
            if ((wide_integer)(real == WEFT_F32 ? (float)value : value) != number.integer)
                return FAIL(WEFT_ERROR_ARGUMENT,
                            "the field '%s' has the integer %s, which %s cannot hold exactly",
                            slot->name, number_to_text(number).string, weft_dtype_name(real));
        }
        drop_behind(slot, first);
    }
    return WEFT_OK;
}

weft_status points_check_values(const struct points *points, weft_dtype real) {
    LIST_FOR (i, &points->slots) {
        const struct slot *slot = &points->slots.items[i];
        if (!slot->array)
            continue;
        if (array_check_memory(slot->array) != WEFT_OK)
            return FAIL(WEFT_ERROR_ARGUMENT, "the field '%s': %s", slot->name, weft_last_error());
        weft_dtype dtype = slot->array->dtype;
        if (dtype_is_integer(dtype) && dtype_bits(dtype) >= dtype_bits(real))
            TRY(check_integers(points, slot, real));
    }
    return WEFT_OK;
}

struct range {
    double least, most;
};

static bool holds_zero(struct range range) {
    return range.least <= 0 && range.most >= 0;
}

static struct range widen(struct range range, const struct points *points, uint32_t axis) {
    const struct slot *slot = &points->slots.items[axis];
    double values[AT_ONCE];
    for (uint64_t first = 0; first < points->count && !holds_zero(range); first += AT_ONCE) {
        uint64_t count = MIN(points->count - first, AT_ONCE);
        read_slot(points, slot, first, count, values);
        for (uint64_t i = 0; i < count; i++)
            range = (struct range){MIN(values[i], range.least), MAX(values[i], range.most)};
        drop_behind(slot, first);
    }
    return range;
}

static bool is_narrowed(const struct slot *slot) {
    return !slot->array || slot->array->dtype == WEFT_F64;
}

void points_choose_origin(struct points *rows, struct points *columns, uint32_t dimensions) {
    for (uint32_t axis = 0; axis < dimensions; axis++) {
        struct slot *of_rows = &rows->slots.items[axis], *of_columns = &columns->slots.items[axis];
        if (!is_narrowed(of_rows) && !is_narrowed(of_columns))
            continue;
        struct range range = widen((struct range){INFINITY, -INFINITY}, columns, axis);
        range = widen(range, rows, axis);
        double nearest = holds_zero(range) ? 0 : range.least > 0 ? range.least : range.most;
        of_rows->origin = of_columns->origin = isfinite(nearest) ? nearest : 0;
    }
}

static void pack_slot(const double *values, uint64_t count, double origin, weft_dtype real,
                      void *to, uint64_t stride) {
    if (real == WEFT_F32)
        for (uint64_t i = 0; i < count; i++)
            ((float *)to)[i * stride] = (float)(values[i] - origin);
    else
        for (uint64_t i = 0; i < count; i++)
            ((double *)to)[i * stride] = values[i] - origin;
}

void points_pack(const struct points *points, weft_dtype real, uint64_t first, uint64_t count,
                 void *records) {
    uint64_t size = weft_dtype_size(real), record = points_record_size(points, real);
    uint64_t present = MIN(count, points->count - first);
    double values[AT_ONCE];
    for (uint64_t done = 0; done < present; done += AT_ONCE) {
        uint64_t some = MIN(present - done, AT_ONCE);
        LIST_FOR (i, &points->slots) {
            const struct slot *slot = &points->slots.items[i];
            read_slot(points, slot, first + done, some, values);
            pack_slot(values, some, slot->origin, real, (char *)records + done * record + i * size,
                      record / size);
        }
    }
    memset((char *)records + present * record, 0, (count - present) * record);
}

void points_drop_pages(const struct points *points, uint64_t first, uint64_t count) {
    LIST_FOR (i, &points->slots)
        if (points->slots.items[i].array)
            array_drop_pages(points->slots.items[i].array, first, count);
}
