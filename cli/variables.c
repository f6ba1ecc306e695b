#include "variables.h"

#include "arguments.h"

#include <inttypes.h>
#include <string.h>

struct variables variables_create(const weft_module *module, uint64_t size_limit) {
    const weft_module_info *info = weft_module_get_info(module);
    struct variable *items = allocate(info->binding_count, sizeof *items);
    for (size_t i = 0; i < info->binding_count; i++)
        items[i].binding = info->bindings[i];
    return (struct variables){items, info->binding_count, size_limit};
}

void variable_unmap(struct variable *variable) {
    weft_npy_release(variable->file);
    weft_writer_release(variable->scratch);
    variable->file = NULL;
    variable->scratch = NULL;
}

void variables_release(const struct variables *variables) {
    for (size_t i = 0; i < variables->count; i++)
        variable_unmap(&variables->items[i]);
}

uint64_t variable_length(const struct variable *variable) {
    struct tail tail = layout_tail(variable->binding->type);
    if (!tail.type || variable->size < tail.offset)
        return 0;
    return (variable->size - tail.offset) / tail.type->stride;
}

static const char *read_name(const char **at) {
    size_t size = strcspn(*at, ".[");
    *at += size;
    return format_text("%.*s", (int)size, *at - size);
}

static struct variable *find_variable(const struct variables *variables, const char *name) {
    const char *ending = "";
    for (size_t i = 0; i < variables->count; i++) {
        if (!strcmp(name, variables->items[i].binding->name))
            return &variables->items[i];
        ending = suggest(ending, name, variables->items[i].binding->name);
    }
    fail("the module has no storage or uniform variable '%s'%s", name, ending);
}

static uint64_t find_field(const struct place *place, const char *name) {
    const weft_type *type = place->type;
    for (uint64_t i = 0; type->kind == WEFT_TYPE_VECTOR && i < type->count; i++)
        if ((name[0] == "xyzw"[i] || name[0] == "rgba"[i]) && !name[1])
            return i;
    const char *ending = "";
    for (uint64_t i = 0; type->kind == WEFT_TYPE_STRUCT && i < type->count; i++) {
        if (!strcmp(name, type->fields[i]->name))
            return i;
        ending = suggest(ending, name, type->fields[i]->name);
    }
    fail("%s: %s has no field '%s'%s", place->name, type->name, name, ending);
}

static uint64_t read_index(const struct place *place, const char **at) {
    const weft_type *type = place->type;
    uint64_t index;
    if (*(*at)++ != '[' || !read_count(at, &index) || *(*at)++ != ']')
        fail_usage("%s: expected .FIELD or [INDEX]", place->name);
    if (layout_is_scalar(type) || type->kind == WEFT_TYPE_STRUCT)
        fail("%s: %s cannot be indexed", place->name, type->name);
    uint64_t count = layout_part_count(type, variable_length(place->variable));
    if (index >= count)
        fail("%s: the index is out of range, as there are %" PRIu64 " elements%s", place->name,
             count, count ? "" : " so far; give the array before its parts");
    return index;
}

struct place variables_find(const struct variables *variables, const char *name) {
    const char *at = name;
    struct variable *variable = find_variable(variables, read_name(&at));
    struct place place = {name, variable, variable->binding->type, 0};
    while (*at) {
        bool named = *at == '.';
        at += named;
        uint64_t index = named ? find_field(&place, read_name(&at)) : read_index(&place, &at);
        struct part part = layout_part(place.type, index);
        place.type = part.type;
        place.offset += part.offset;
    }
    return place;
}
