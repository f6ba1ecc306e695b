#include "eval_inputs.h"
#include "eval_outputs.h"
#include "job.h"
#include "tables.h"

#include <stdio.h>

struct evaluation {
    weft_formula *formula;
    struct inputs inputs;
    struct outputs outputs;
    weft_job_options *options;
};

static void print_wgsl(const struct evaluation *e) {
    char *wgsl;
    require(weft_formula_translate(e->formula, e->inputs.operands, e->inputs.count,
                                   e->outputs.operands, e->outputs.count, e->options, &wgsl));
    fputs(wgsl, stdout);
    weft_free(wgsl);
    flush_output();
}

static void compute(const struct evaluation *e) {
    weft_writer *writer;
    require(weft_writer_create(&writer));
    if (!e->options->plan)
        map_outputs(&e->outputs, &e->inputs, writer);
    weft_status status = weft_formula_evaluate(e->formula, e->inputs.operands, e->inputs.count,
                                               e->outputs.operands, e->outputs.count, e->options);
    if (job_end(e->options, status))
        write_outputs(&e->outputs, writer, e->inputs.main_table);
    weft_writer_release(writer);
}

static void evaluate(const struct arguments *arguments) {
    struct evaluation e;
    weft_dtype precision = read_precision(arguments, WEFT_F64);
    require(weft_formula_create(arguments->subject,
                                WEFT_OPTIONS(weft_formula_options, .precision = precision),
                                &e.formula));
    const weft_formula_info *info = weft_formula_get_info(e.formula);
    e.outputs = choose_outputs(arguments, info, has_table_input(arguments));
    e.options = job_begin(arguments);
    e.inputs = read_inputs(arguments, info);
    require(weft_formula_describe(e.formula, e.inputs.operands, e.inputs.count, e.outputs.operands,
                                  e.outputs.count, e.options));
    bool prints_wgsl = option_value(arguments, OPTION_PRINT_WGSL);
    if (prints_wgsl)
        print_wgsl(&e);
    if (!prints_wgsl || e.outputs.writes_files || e.options->plan)
        compute(&e);
    release_inputs(&e.inputs);
    weft_formula_release(e.formula);
}

const struct command eval_command = {
    .name = "eval",
    .summary = "Evaluate a formula over arrays or the columns of a table",
    .usage = "FORMULA [NAME=FILE.npy | NAME=NUMBER | TABLE.csv]... [-o OUT.npy|OUT.csv]",
    .details =
        "Values, types and broadcasting are NumPy's. A table's columns are variables, with odd\n"
        "names in `backticks`, and the result is a new column. A table named - is standard "
        "input.\n\n"
        "  statements  r = hypot(x, y); t = atan2(y, x)\n"
        "  operators   + - * / // % ^ ** < <= == != >= > & | ~ << >> and or not\n"
        "  functions   sin exp log sqrt erf where clip minimum, and NumPy's other real ones\n"
        "  reductions  sum prod min max mean var std any all argmin argmax nansum ..., with "
        "axis=N\n"
        "  casts       bool i8 ... u64 f16 f32 f64, as in f32(x)\n"
        "  constants   pi e inf nan\n",
    .example = "weft eval 'gain * sin(x) + y^2' x=x.npy y=y.npy gain=2.5 -o out.npy",
    .subject = "a formula",
    .subject_may_be_negative = true,
    .takes_operands = true,
    .options = TAKES(OUTPUT) | TAKES(SAVE) | TAKES(COLUMNS) | TAKES(FLOAT) | TABLE_OPTIONS |
               TAKES(PRECISION) | JOB_OPTIONS | TAKES(PRINT_WGSL),
    .run = evaluate,
};
