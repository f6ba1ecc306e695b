/* weft_module_translate: a kernel's code for people and other tools. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "compiler/compiler.h"

#include <string.h>

/* For the baseline of every processor, so that it compiles with no option. */
static const char *to_portable_c(struct arena *arena, const struct ir_kernel *kernel) {
    struct host_code code = compile_to_host(arena, compile_for_cpu(arena, kernel, false), 16);
    if (!code.text)
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED,
                   "'%s' has no form in C, because %s; a CPU interprets it", kernel->entry.name,
                   code.refusal);
    return host_source(arena, &code);
}

/* For any device with the features that the kernel's types need. */
static const char *to_portable_spirv(struct arena *arena, const struct ir_kernel *kernel,
                                     size_t *size) {
    static const struct spirv_target target = {.max_push_bytes = 128,
                                               .max_descriptors = UINT32_MAX,
                                               .keeps_specials = 32 | 64,
                                               .rounds_to_nearest = 16 | 32 | 64};
    struct spirv_code code = compile_to_spirv(arena, kernel, &target);
    *size = code.word_count * sizeof *code.words;
    return (const char *)code.words;
}

/* For any device, with no build option. */
static const char *to_opencl(struct arena *arena, const struct ir_kernel *kernel) {
    return compile_to_opencl(arena, kernel, F32_FLUSHED);
}

static const struct target {
    const char *name;
    const char *(*translate)(struct arena *arena, const struct ir_kernel *kernel);
    const char *(*to_binary)(struct arena *arena, const struct ir_kernel *kernel, size_t *size);
} targets[] = {{"spirv", .to_binary = to_portable_spirv},
               {"cuda", compile_to_cuda},
               {"hip", compile_to_hip},
               {"opencl", to_opencl},
               {"wgsl", compile_to_wgsl},
               {"c", to_portable_c},
               {"ir", ir_print}};

struct translation {
    struct arena arena;
    const weft_module *module;
    const char *target;
    weft_kernel_options options;
    char *code;
    size_t size;
};

static const struct target *find_target(struct arena *arena, const char *name) {
    struct text known = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!strcmp(targets[i].name, name))
            return &targets[i];
        text_format(&known, "%s%s", i ? ", " : "", targets[i].name);
    }
    arena_fail(arena, WEFT_ERROR_UNSUPPORTED, "there is no target '%s'; the targets are %s", name,
               text_string(&known));
}

static void translate(void *context) {
    struct translation *t = context;
    const struct target *target = find_target(&t->arena, t->target);
    const struct ir_kernel *kernel =
        compile_prints(&t->arena, compile_kernel(&t->arena, t->module, &t->options), NULL);
    const char *code = target->to_binary ? target->to_binary(&t->arena, kernel, &t->size)
                                         : target->translate(&t->arena, kernel);
    if (!target->to_binary)
        t->size = strlen(code);
    t->code = memory_copy(code, t->size);
    if (!t->code)
        arena_leave(&t->arena, FAIL_MEMORY());
}

weft_status weft_module_translate(const weft_module *module, const char *target,
                                  const weft_kernel_options *options, char **out_code,
                                  size_t *out_size) {
    if (out_code)
        *out_code = NULL;
    if (!module || !target || !out_code)
        return FAIL(WEFT_ERROR_ARGUMENT,
                    "weft_module_translate needs a module, a target and out_code");
    struct translation t = {.module = module, .target = target};
    TRY(options_read(&t.options, sizeof t.options, options));
    weft_status status = arena_run(&t.arena, translate, &t);
    arena_free(&t.arena);
    *out_code = t.code;
    if (out_size)
        *out_size = t.size;
    return status;
}
