#include "backend/cpu/instruction_set.h"

#include "base/error.h"
#include "base/library.h"
#include "base/process.h"
#include "base/thread.h"
#include "compiler/lanes/gang_kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define AVX2_FLAGS "-mavx2", "-mfma", "-mbmi", "-mlzcnt", "-mpopcnt"

/* Each needs all that the one before it does. */
static const struct instruction_set sets[] = {
#ifdef __x86_64__
    {"portable", 16, false, 'b', find_portable_step, find_portable_wide_step},
    {"avx2", 32, true, 'd', find_avx2_step, find_avx2_wide_step, {AVX2_FLAGS}},
    {"avx512",
     64,
     true,
     'e',
     find_avx512_step,
     find_avx512_wide_step,
     {AVX2_FLAGS, "-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw",
      "-mprefer-vector-width=512"}},
#else
    {"portable", 16, false, 'n', find_portable_step, find_portable_wide_step},
#endif
};

static size_t supported_count(void) {
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
    __builtin_cpu_init();
    /* Every processor with BMI2 also has LZCNT, which not all compilers can ask for. */
    if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2") && HAS("popcnt")))
        return 1;
    return HAS("avx512f") && HAS("avx512vl") && HAS("avx512dq") && HAS("avx512bw") ? 3 : 2;
#else
    return 1;
#endif
}

weft_status instruction_set_choose(const struct instruction_set **chosen) {
    const char *name = process_variable("WEFT_CPU_INSTRUCTIONS");
    size_t count = supported_count();
    for (size_t i = count; i-- > 0;) {
        *chosen = &sets[i];
        if (!name || !strcmp(name, sets[i].name))
            return WEFT_OK;
    }
    return FAIL(WEFT_ERROR_UNAVAILABLE,
                "WEFT_CPU_INSTRUCTIONS is '%s', but this processor runs only portable%s%s", name,
                count > 1 ? ", avx2" : "", count > 2 ? ", avx512" : "");
}

/* Without glibc's vector math, or a function in it, each lane calls the scalar function. */
static void *libmvec;

static void load_libmvec(void) {
    libmvec = library_open("libmvec.so.1");
}

static void (*scalar_function(enum ir_op op, weft_dtype type))(void) {
    switch (op) {
#define IR_OP(...)
#define IR_LIBM_OP(NAME, name, operands)                                                           \
    case IR_##NAME:                                                                                \
        return type == WEFT_F64 ? (void (*)(void))(name) : (void (*)(void))name##f;
#include "compiler/ir/ops.def"
#undef IR_OP
    default:
        return NULL;
    }
}

static void (*vector_function(const struct instruction_set *set, enum ir_op op,
                              weft_dtype type))(void) {
    static struct once once = ONCE_INIT;
    once_run(&once, load_libmvec);
    char name[64];
    snprintf(name, sizeof name, "_ZGV%cN%u%s_%s%s", set->abi_tag,
             set->vector_bytes / (unsigned)weft_dtype_size(type),
             ir_ops[op].operands == 1 ? "v" : "vv", ir_ops[op].name, type == WEFT_F32 ? "f" : "");
    void *symbol = libmvec ? library_symbol(libmvec, name) : NULL;
    void (*function)(void);
    memcpy(&function, &symbol, sizeof function);
    return function;
}

void instruction_set_find_math(const struct instruction_set *set, const struct ir_kernel *kernel,
                               struct lane_function *math) {
    IR_FOR (id, kernel) {
        const struct ir_inst *inst = ir_at(kernel, id);
        if (ir_is(inst, IR_LIBM) && !math[math_slot(inst->op, inst->type)].scalar)
            math[math_slot(inst->op, inst->type)] = (struct lane_function){
                vector_function(set, inst->op, inst->type), scalar_function(inst->op, inst->type)};
    }
}
