#include "arguments.h"

#include <stdio.h>
#include <string.h>

/* The inputs on the command line, and the files that hold them. */
struct inputs {
    weft_operand *operands;
    weft_npy **files;
    size_t count;
};

static weft_operand read_input(const char *word, weft_npy **out_file) {
    struct assignment given = split_assignment(word, "NAME=FILE.npy or NAME=NUMBER");
    double number;
    if (weft_element_parse(WEFT_F64, given.value, &number) == WEFT_OK)
        return (weft_operand){given.name, weft_array_number(number)};
    if (!given.value[strspn(given.value, "0123456789+-.,eE_ ")])
        fail("%s: %s", given.name, weft_last_error());
    require(weft_npy_open(given.value, out_file));
    return (weft_operand){given.name, *weft_npy_get_array(*out_file)};
}

static struct inputs read_inputs(const struct words *words) {
    struct inputs inputs = {allocate(words->count, sizeof(weft_operand)),
                            allocate(words->count, sizeof(weft_npy *)), words->count};
    for (size_t i = 0; i < words->count; i++)
        inputs.operands[i] = read_input(words->items[i], &inputs.files[i]);
    return inputs;
}

/* NULL leaves the choice to the library. */
static weft_device *open_device(const char *id) {
    weft_device *device = NULL;
    /* The inputs are in host memory, where the CPU is done before a GPU has started. */
    if (id)
        require(weft_device_open(strcmp(id, "auto") ? id : "cpu", &device));
    return device;
}

/* One value to a line, or with several axes, one run of the last axis. */
static void print_values(const weft_array *array) {
    uint64_t count = weft_array_get_count(array);
    uint64_t columns = array->rank > 1 ? array->shape[array->rank - 1] : 1;
    const char *element = array->data;
    for (uint64_t i = 1; i <= count && !ferror(stdout); i++) {
        fputs(weft_element_format(array->dtype, element).string, stdout);
        putchar(i % columns ? ' ' : '\n');
        element += weft_dtype_size(array->dtype);
    }
}

static void compute(weft_formula *formula, const struct inputs *inputs,
                    const weft_job_options *options, const struct arguments *arguments) {
    const char *path = option_value(arguments, OPTION_OUTPUT);
    weft_operand result = {0};
    require(weft_formula_describe(formula, inputs->operands, inputs->count, &result, 1, options));
    if (option_value(arguments, OPTION_PRINT_WGSL)) {
        char *wgsl;
        require(weft_formula_translate(formula, inputs->operands, inputs->count, &result, 1,
                                       options, &wgsl));
        fputs(wgsl, stdout);
        weft_free(wgsl);
        flush_output();
        if (!path)
            return;
    }
    result.array.data =
        allocate(weft_array_get_count(&result.array), weft_dtype_size(result.array.dtype));
    require(weft_formula_evaluate(formula, inputs->operands, inputs->count, &result, 1, options));
    if (path)
        require(weft_array_save(&(weft_array_file){path, WEFT_FILE_NPY, result.array}, 1));
    else
        print_values(&result.array);
}

static void evaluate(const struct arguments *arguments) {
    const char *path = option_value(arguments, OPTION_OUTPUT);
    if (path && !has_extension(path, ".npy") && strncmp(path, "/dev/", strlen("/dev/")) != 0)
        fail_usage("the output must be a .npy file, which '%s' is not", path);
    weft_formula *formula;
    require(weft_formula_create(arguments->subject, NULL, &formula));
    struct inputs inputs = read_inputs(&arguments->operands);
    weft_device *device = open_device(option_value(arguments, OPTION_DEVICE));
    compute(formula, &inputs, WEFT_OPTIONS(weft_job_options, .device = device), arguments);
    for (size_t i = 0; i < inputs.count; i++)
        weft_npy_release(inputs.files[i]);
    weft_formula_release(formula);
    weft_device_release(device);
}

const struct command eval_command = {
    .name = "eval",
    .summary = "Evaluate a formula over arrays",
    .usage = "FORMULA [NAME=FILE.npy | NAME=NUMBER]... [-o OUT.npy]",
    .details = "Values and types are NumPy's. The arrays are f32 or f64, and of one shape.\n\n"
               "  operators  + - * / % ^ **\n"
               "  functions  sin cos tan asin acos atan sinh cosh tanh exp log log2 sqrt\n"
               "             abs floor ceil round sign\n"
               "  constants  pi e inf nan\n",
    .example = "weft eval 'gain * sin(x) + y^2' x=x.npy y=y.npy gain=2.5 -o out.npy",
    .subject = "a formula",
    .subject_may_be_negative = true,
    .takes_operands = true,
    .options = TAKES(OUTPUT) | TAKES(DEVICE) | TAKES(PRINT_WGSL),
    .run = evaluate,
};
