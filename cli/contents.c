/* Filling variables from files and the command line, and turning them into files. */
#include "input.h"
#include "variables.h"

#include <inttypes.h>
#include <string.h>

enum { SMALLEST_IN_SCRATCH = 64 << 20 };

static bool is_whole(const struct place *place) {
    return place->type == place->variable->binding->type;
}

static void require_within_limit(const struct place *place, uint64_t size, uint64_t size_limit) {
    if (size > size_limit)
        fail("%s is too large: the limit is %" PRIu64 " bytes%s", place->name, size_limit,
             size_limit > UINT32_MAX ? "" : " without --split");
}

static void leave_file(struct variable *variable) {
    if (!variable->bytes || !variable_is_mapped(variable))
        return;
    variable->bytes = memcpy(allocate(variable->size, 1), variable->bytes, variable->size);
    variable_unmap(variable);
}

/* Gives the place `size` bytes, all zero, and returns them. */
static char *clear(const struct place *place, uint64_t size, uint64_t size_limit) {
    struct variable *variable = place->variable;
    uint64_t fixed_size = layout_size(variable->binding->type, 0);
    bool sets_size = is_whole(place) || layout_tail(place->type).type;
    uint64_t total = sets_size         ? place->offset + size
                     : variable->bytes ? variable->size
                                       : fixed_size;
    require_within_limit(place, size > total ? size : total, size_limit);
    leave_file(variable);
    variable->is_zero = variable->is_unset = false;
    if (sets_size || !variable->bytes)
        variable->bytes = enlarge(variable->bytes, place->offset, total);
    else
        memset(variable->bytes + place->offset, 0, size);
    variable->size = total;
    return variable->bytes + place->offset;
}

/* The length at which the place holds exactly `count` scalars. */
static uint64_t length_for(const struct place *place, uint64_t count, const char *source) {
    uint64_t fixed = layout_scalar_count(place->type, 0);
    uint64_t step = layout_scalar_count(place->type, 1) - fixed;
    if (step ? count >= fixed && (count - fixed) % step == 0 : count == fixed)
        return step ? (count - fixed) / step : 0;
    const char *wanted = !step ? format_text("%" PRIu64, fixed)
                         : !fixed
                             ? format_text("a multiple of %" PRIu64, step)
                             : format_text("%" PRIu64 " and a multiple of %" PRIu64, fixed, step);
    fail("%s has %" PRIu64 " value%s, but %s is %s, which takes %s", source, count,
         count == 1 ? "" : "s", place->name, place->type->name, wanted);
}

static void map_zeros(struct variable *variable, uint64_t size) {
    weft_array array = weft_array_on_host(WEFT_U8, NULL, size);
    require(weft_writer_create(&variable->scratch));
    require(weft_writer_map(variable->scratch, NULL, &array));
    if (!(array.flags & WEFT_ARRAY_MAPPED))
        fail("there is no room in a scratch file for '%s'", variable->binding->name);
    variable->bytes = array.data;
    variable->size = size;
}

static void assign_zeros(const struct place *place, const char *value, uint64_t size_limit) {
    const weft_type *type = place->type;
    const char *at = strchr(value, ':') + 1;
    uint64_t count;
    if (!read_count(&at, &count) || *at)
        fail("%s: expected zeros:COUNT with a whole number, found '%s'", place->name, value);
    uint64_t elements = type->kind == WEFT_TYPE_ARRAY ? type->count : 1;
    if (!layout_tail(type).type && count != elements && count != layout_scalar_count(type, 0))
        fail("%s is %s, which takes zeros:%" PRIu64 ", not %s", place->name, type->name, elements,
             value);
    uint64_t size = layout_size(type, count);
    bool may_stream = size_limit > UINT32_MAX && is_whole(place) && !place->variable->bytes;
    if (may_stream && size >= SMALLEST_IN_SCRATCH && size <= size_limit)
        map_zeros(place->variable, size);
    else
        clear(place, size, size_limit);
    place->variable->is_zero = is_whole(place);
    place->variable->is_unset = *value == 'u';
    if (place->variable->is_unset && !is_whole(place))
        fail("%s: only a whole variable can be unset", place->name);
}

static void assign_bytes(const struct place *place, const char *path, uint64_t size_limit) {
    struct contents contents = read_file(path, size_limit);
    bool may_be_longer = is_whole(place) || layout_tail(place->type).type;
    if (contents.size < place->type->size || (contents.size > place->type->size && !may_be_longer))
        fail("%s has %" PRIu64 " bytes, but %s is %s, which needs %s%" PRIu64, path, contents.size,
             place->name, place->type->name, may_be_longer ? "at least " : "", place->type->size);
    memcpy(clear(place, contents.size, size_limit), contents.bytes, contents.size);
}

struct number_list {
    const struct place *place;
    const char *at;
};

/* Brackets only group for the eye. */
static const char separators[] = ",[]() ";

static const char *next_number(const char **at) {
    *at += strspn(*at, separators);
    size_t size = strcspn(*at, separators);
    *at += size;
    return size ? format_text("%.*s", (int)size, *at - size) : NULL;
}

static void parse_scalar(void *context, weft_dtype dtype, char *scalar) {
    struct number_list *list = context;
    if (weft_element_parse(dtype, next_number(&list->at), scalar) != WEFT_OK)
        fail("%s: %s", list->place->name, weft_last_error());
}

static void assign_numbers(const struct place *place, const char *value, uint64_t size_limit) {
    const char *at = value, *first = next_number(&at);
    double number;
    if (!first || weft_element_parse(WEFT_F64, first, &number) != WEFT_OK)
        fail("%s: expected FILE.npy, FILE.bin, zeros:COUNT or numbers, found '%s'", place->name,
             value);
    uint64_t count = 1;
    while (next_number(&at))
        count++;
    uint64_t length = length_for(place, count, format_text("'%s'", value));
    char *bytes = clear(place, layout_size(place->type, length), size_limit);
    layout_visit(place->type, length, bytes, parse_scalar, &(struct number_list){place, value});
}

static void require_one_dtype(const struct place *place) {
    if (!place->type->dtype)
        fail("%s is %s, which mixes scalar types, but a .npy file has one: use a .bin file%s",
             place->name, place->type->name,
             place->type->kind == WEFT_TYPE_STRUCT ? ", or a file for each VAR.FIELD" : "");
}

static const char *axes_text(const uint64_t *shape, uint32_t rank) {
    const char *text = "";
    for (uint32_t axis = 0; axis < rank; axis++)
        text = format_text("%s%s%" PRIu64, text, axis ? ", " : "", shape[axis]);
    return text;
}

/* Whether the last axis spans one element of an array, padding and all: (N, 4) for array<vec3f>. */
static bool includes_padding(const weft_type *type, const weft_array *array) {
    return type->kind == WEFT_TYPE_ARRAY && type->element->kind == WEFT_TYPE_VECTOR &&
           layout_has_padding(type) && array->rank > 1 &&
           array->shape[array->rank - 1] * weft_dtype_size(array->dtype) == type->stride;
}

/* A count that happens to fit is not enough: (4, 3) is no array of three vec4f, and twelve values
 * in a row may be four vec3f or three with their padding. */
static void require_clear_shape(const struct place *place, const weft_array *array,
                                const char *path) {
    bool is_array = place->type->kind == WEFT_TYPE_ARRAY;
    if (!is_array && layout_tail(place->type).type && !layout_has_padding(place->type))
        return;
    uint64_t count = weft_array_get_count(array);
    uint64_t length = is_array ? 0 : length_for(place, count, path);
    weft_array item = layout_natural_array(is_array ? place->type->element : place->type, length);
    bool ends_alike =
        array->rank >= item.rank &&
        !memcmp(array->shape + array->rank - item.rank, item.shape, item.rank * sizeof *item.shape);
    bool rows_are_items =
        array->rank && array->shape[array->rank - 1] == weft_array_get_count(&item);
    if (!ends_alike && !rows_are_items && (array->rank > 1 || layout_has_padding(place->type)))
        fail("%s has shape (%s), but %s is %s, which takes (%s%s)", path,
             axes_text(array->shape, array->rank), place->name, place->type->name,
             is_array ? "N, " : "", axes_text(item.shape, item.rank));
}

static void unpack_scalar(void *context, weft_dtype dtype, char *scalar) {
    char **packed = context;
    memcpy(scalar, *packed, weft_dtype_size(dtype));
    *packed += weft_dtype_size(dtype);
}

static void pack_scalar(void *context, weft_dtype dtype, char *scalar) {
    char **packed = context;
    memcpy(*packed, scalar, weft_dtype_size(dtype));
    *packed += weft_dtype_size(dtype);
}

/* Whether the kernel can read a large file where it lies. `copy` is what it would read otherwise.
 */
static bool can_stay_in_file(const struct place *place, const weft_array *array,
                             const weft_array *copy) {
    return is_whole(place) && !place->variable->binding->writable && !place->variable->bytes &&
           array->flags == WEFT_ARRAY_MAPPED && (uintptr_t)array->data % 16 == 0 &&
           !memcmp(array->strides, copy->strides, array->rank * sizeof *array->strides);
}

/* Takes over the file. */
static void assign_array(const struct place *place, weft_npy *file, const char *path,
                         uint64_t size_limit) {
    const weft_array *array = weft_npy_get_array(file);
    struct variable *variable = place->variable;
    const weft_type *type = place->type;
    require_one_dtype(place);
    if (array->dtype != type->dtype)
        fail("%s holds %s, but %s is %s: save it as %s, or give raw bytes in a .bin file", path,
             weft_dtype_name(array->dtype), place->name, type->name, weft_dtype_name(type->dtype));
    uint64_t count = weft_array_get_count(array);
    bool padded = includes_padding(type, array);
    if (padded)
        count = count / array->shape[array->rank - 1] * type->element->count;
    else
        require_clear_shape(place, array, path);
    uint64_t length = length_for(place, count, path);
    bool same_bytes = padded || !layout_has_padding(type);
    weft_array copy = {.dtype = array->dtype};
    require(weft_array_set_shape(&copy, array->rank, array->shape));
    variable->loaded = copy;
    variable->loaded_type = type;
    if (same_bytes && can_stay_in_file(place, array, &copy)) {
        variable->size = layout_size(type, length);
        require_within_limit(place, variable->size, size_limit);
        variable->bytes = array->data;
        variable->file = file;
        return;
    }
    char *bytes = clear(place, layout_size(type, length), size_limit);
    char *packed = copy.data = same_bytes ? bytes : allocate(count, weft_dtype_size(type->dtype));
    require(weft_array_copy(&copy, array));
    if (!same_bytes)
        layout_visit(type, length, bytes, unpack_scalar, &packed);
    weft_npy_release(file);
}

void place_assign(const struct place *place, const char *value, uint64_t size_limit) {
    if (has_extension(value, ".npy")) {
        weft_npy *file;
        require(weft_npy_open(value, &file));
        assign_array(place, file, value, size_limit);
    } else if (has_extension(value, ".bin")) {
        assign_bytes(place, value, size_limit);
    } else if (!strncmp(value, "zeros:", strlen("zeros:")) ||
               !strncmp(value, "unset:", strlen("unset:"))) {
        assign_zeros(place, value, size_limit);
    } else {
        assign_numbers(place, value, size_limit);
    }
}

void place_check_file(const struct place *place, const char *path) {
    if (has_extension(path, ".npy"))
        require_one_dtype(place);
    else if (!has_extension(path, ".bin"))
        fail_usage("--save writes .npy and .bin files, which '%s' is not", path);
}

weft_array_file place_to_file(const struct place *place, const char *path) {
    const struct variable *variable = place->variable;
    uint64_t length = variable_length(variable);
    char *bytes = variable->bytes + place->offset;
    uint32_t flags = variable_is_mapped(variable) ? WEFT_ARRAY_MAPPED : 0;
    if (has_extension(path, ".bin")) {
        uint64_t size = is_whole(place) ? variable->size : layout_size(place->type, length);
        weft_array raw = weft_array_on_host(WEFT_U8, bytes, size);
        raw.flags = flags;
        return (weft_array_file){path, WEFT_FILE_RAW, raw};
    }
    weft_array array = layout_natural_array(place->type, length);
    uint64_t count = weft_array_get_count(&array);
    if (variable->loaded_type == place->type && weft_array_get_count(&variable->loaded) == count)
        array = variable->loaded;
    array.data = bytes;
    array.flags = layout_has_padding(place->type) ? 0 : flags;
    if (layout_has_padding(place->type)) {
        char *packed = array.data = allocate(count, weft_dtype_size(array.dtype));
        layout_visit(place->type, length, bytes, pack_scalar, &packed);
    }
    return (weft_array_file){path, WEFT_FILE_NPY, array};
}
