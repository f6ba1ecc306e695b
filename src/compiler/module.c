#include "compiler/module.h"

#include "base/error.h"
#include "base/memory.h"
#include "compiler/compiler.h"

#include <string.h>

struct creation {
    weft_module *module;
    const char *text;
    weft_module_options options;
};

static void check_source(void *context) {
    struct creation *creation = context;
    weft_module *module = creation->module;
    const char *name = creation->options.name ? creation->options.name : "<wgsl>";
    size_t size = creation->options.length ? creation->options.length : strlen(creation->text);
    /* The front end has a lower limit of its own; this one only keeps spans in range. */
    if (size > INT32_MAX)
        arena_fail(&module->arena, WEFT_ERROR_ARGUMENT, "%s is too large: it has %zu bytes", name,
                   size);
    module->source = (struct source){
        .name = arena_copy(&module->arena, name, strlen(name)),
        .text = arena_copy(&module->arena, creation->text, size),
        .size = (uint32_t)size,
    };
    module->wgsl = wgsl_check(&module->arena, &module->source, creation->options.strict);
}

weft_status weft_module_create(const char *source, const weft_module_options *options,
                               weft_module **out_module) {
    if (out_module)
        *out_module = NULL;
    if (!source || !out_module)
        return FAIL(WEFT_ERROR_ARGUMENT, "weft_module_create needs source text and out_module");
    struct creation creation = {.text = source};
    TRY(options_read(&creation.options, sizeof creation.options, options));
    creation.module = memory_zeroed(sizeof *creation.module);
    if (!creation.module)
        return FAIL_MEMORY();
    atomic_init(&creation.module->references, 1);
    weft_status status = arena_run(&creation.module->arena, check_source, &creation);
    if (status == WEFT_OK)
        *out_module = creation.module;
    else
        weft_module_release(creation.module);
    return status;
}

void module_retain(weft_module *module) {
    reference_take(&module->references);
}

void weft_module_release(weft_module *module) {
    if (module && reference_drop(&module->references)) {
        arena_free(&module->arena);
        memory_free(module);
    }
}

const weft_module_info *weft_module_get_info(const weft_module *module) {
    return module ? wgsl_reflect(module->wgsl) : NULL;
}
