#include "input.h"
#include "json.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

/* The composite types still to be described. Each is described once and elsewhere named, because
 * writing shared structs out in place would take exponential space. */
struct type_queue {
    void *seen; /* a tsearch() tree */
    struct queued_type {
        const weft_type *type;
        struct queued_type *next;
    } * first, **end;
};

static int compare_types(const void *a, const void *b) {
    return strcmp(((const weft_type *)a)->name, ((const weft_type *)b)->name);
}

static void enqueue(struct type_queue *queue, const weft_type *type) {
    if (type->kind == WEFT_TYPE_SCALAR || type->kind == WEFT_TYPE_ATOMIC ||
        tfind(type, &queue->seen, compare_types))
        return;
    if (!tsearch(type, &queue->seen, compare_types))
        fail("out of host memory");
    struct queued_type *entry = allocate(1, sizeof *entry);
    entry->type = type;
    *queue->end = entry;
    queue->end = &entry->next;
}

static void print_layout(struct json *json, const weft_type *type) {
    json_number(json, "size", type->size);
    json_number(json, "align", type->align);
    if (type->kind == WEFT_TYPE_ARRAY || type->kind == WEFT_TYPE_MATRIX)
        json_number(json, "stride", type->stride);
}

static void print_type_use(struct json *json, struct type_queue *queue, const weft_type *type) {
    json_string(json, "type", type->name);
    print_layout(json, type);
    enqueue(queue, type);
}

static void print_fields(struct json *json, struct type_queue *queue, const weft_type *type) {
    json_open(json, "fields", '[');
    for (uint64_t i = 0; i < type->count; i++) {
        json_open(json, NULL, '{');
        json_string(json, "name", type->fields[i]->name);
        json_number(json, "offset", type->fields[i]->offset);
        print_type_use(json, queue, type->fields[i]->type);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* Zero stands for what the source leaves open. */
static void print_known(struct json *json, const char *key, uint64_t value) {
    if (value)
        json_number(json, key, value);
    else
        json_string(json, key, NULL);
}

static void print_types(struct json *json, struct type_queue *queue) {
    static const char *const kinds[] = {[WEFT_TYPE_VECTOR] = "vector",
                                        [WEFT_TYPE_MATRIX] = "matrix",
                                        [WEFT_TYPE_ARRAY] = "array",
                                        [WEFT_TYPE_STRUCT] = "struct"};
    json_open(json, "types", '[');
    for (const struct queued_type *entry = queue->first; entry; entry = entry->next) {
        const weft_type *type = entry->type;
        json_open(json, NULL, '{');
        json_string(json, "name", type->name);
        json_string(json, "kind", kinds[type->kind]);
        print_layout(json, type);
        if (type->kind == WEFT_TYPE_STRUCT) {
            print_fields(json, queue, type);
        } else {
            print_known(json, "count", type->count);
            json_string(json, "element", type->element->name);
            enqueue(queue, type->element);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_bindings(struct json *json, const weft_module_info *info) {
    struct type_queue queue = {.end = &queue.first};
    json_open(json, "bindings", '[');
    for (size_t i = 0; i < info->binding_count; i++) {
        const weft_binding *binding = info->bindings[i];
        json_open(json, NULL, '{');
        json_string(json, "name", binding->name);
        json_number(json, "group", binding->group);
        json_number(json, "binding", binding->binding);
        json_string(json, "space", binding->uniform ? "uniform" : "storage");
        json_string(json, "access", binding->writable ? "read_write" : "read");
        print_type_use(json, &queue, binding->type);
        json_close(json, '}');
    }
    json_close(json, ']');
    print_types(json, &queue);
    for (const struct queued_type *entry = queue.first; entry; entry = entry->next)
        tdelete(entry->type, &queue.seen, compare_types);
}

static void print_entries(struct json *json, const weft_module_info *info) {
    json_open(json, "entry_points", '[');
    for (size_t i = 0; i < info->entry_count; i++) {
        const weft_entry *entry = info->entries[i];
        json_open(json, NULL, '{');
        json_string(json, "name", entry->name);
        json_open(json, "workgroup_size", '[');
        for (int axis = 0; axis < 3; axis++)
            print_known(json, NULL, entry->workgroup_size[axis]);
        json_close(json, ']');
        json_open(json, "bindings", '[');
        for (size_t k = 0; k < entry->binding_count; k++)
            json_string(json, NULL, entry->bindings[k]->name);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_overrides(struct json *json, const weft_module_info *info) {
    json_open(json, "overrides", '[');
    for (size_t i = 0; i < info->override_count; i++) {
        const weft_override *override = info->overrides[i];
        json_open(json, NULL, '{');
        json_string(json, "name", override->name);
        if (override->id >= 0)
            json_number(json, "id", (uint64_t) override->id);
        else
            json_string(json, "id", NULL);
        json_string(json, "type", weft_dtype_name(override->dtype));
        json_bool(json, "has_default", override->has_default);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void print_diagnostics(struct json *json, const weft_diagnostic *const *diagnostics,
                              size_t count) {
    json_open(json, "diagnostics", '[');
    for (size_t i = 0; i < count; i++) {
        json_open(json, NULL, '{');
        json_diagnostic(json, diagnostics[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* With no module, reports the library's last failure. */
static void print_report(const weft_module *module) {
    struct json json = {0};
    json_open(&json, NULL, '{');
    json_bool(&json, "valid", module != NULL);
    if (module) {
        const weft_module_info *info = weft_module_get_info(module);
        print_diagnostics(&json, info->warnings, info->warning_count);
        print_entries(&json, info);
        print_overrides(&json, info);
        print_bindings(&json, info);
    } else {
        const weft_diagnostic *error = weft_last_diagnostic();
        print_diagnostics(&json, &error, error != NULL);
    }
    json_close(&json, '}');
}

/* Goes on after an invalid file, so that one run shows them all. */
static void check_several(const struct arguments *arguments) {
    if (option_value(arguments, OPTION_JSON))
        fail_usage("--json describes one file");
    size_t count = arguments->operands.count + 1, invalid = 0;
    for (size_t i = 0; i < count; i++) {
        struct arguments one = *arguments;
        one.subject = i ? arguments->operands.items[i - 1] : arguments->subject;
        weft_module *module;
        weft_status status = load_module(&one, &module);
        if (status == WEFT_OK || !weft_last_diagnostic()) {
            require(status);
            weft_module_release(module);
        } else {
            fprintf(stderr, "%s\n", weft_last_diagnostic()->text);
            invalid++;
        }
    }
    if (invalid)
        fail("%zu of the %zu files %s not valid", invalid, count, invalid == 1 ? "is" : "are");
}

static void check(const struct arguments *arguments) {
    if (arguments->operands.count) {
        check_several(arguments);
        return;
    }
    weft_module *module;
    weft_status status = load_module(arguments, &module);
    if (option_value(arguments, OPTION_JSON))
        print_report(module);
    require(status);
    weft_module_release(module);
}

const struct command check_command = {
    .name = "check",
    .summary = "Validate WGSL files",
    .usage = "FILE.wgsl... [--strict] [--json]",
    .details = "A valid file prints only its warnings. With --json, the output lists the "
               "diagnostics,\nentry points, overrides and bindings, and the layout of each type.\n",
    .example = "weft check kernel.wgsl --strict",
    .subject = "a WGSL file",
    .takes_operands = true,
    .options = TAKES(STRICT) | TAKES(JSON),
    .run = check,
};
