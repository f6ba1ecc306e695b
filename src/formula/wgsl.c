/* Program -> WGSL. Every identifier is generated; inputs' names appear only in comments, and the
 * lexer lets no line break into a name. */
#include "base/dtype.h"
#include "base/number.h"
#include "base/text.h"
#include "formula/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NAME_SHOWN = 200 };

struct writer {
    struct text text;
    const struct program *program;
    uint32_t input_arrays; /* the output comes after them */
};

#define PUT(writer, ...) text_format(&(writer)->text, __VA_ARGS__)

static const struct node *node_of(const struct writer *writer, uint32_t id) {
    return &writer->program->dag.nodes.items[id];
}

static const char *array_type(const struct writer *writer, uint32_t array) {
    return weft_dtype_name(writer->program->arrays.items[array].dtype);
}

static void end_line_naming(struct writer *writer, uint64_t input) {
    const char *name = writer->program->expression->inputs.items[input].info.name;
    if (strlen(name) <= LONGEST_NAME_SHOWN)
        PUT(writer, " // %s", name);
    PUT(writer, "\n");
}

static void put_uniform(struct writer *writer) {
    const struct program *program = writer->program;
    PUT(writer, "struct Parameters {\n    rows: u32,\n");
    for (uint32_t i = 0; has_shifts(program->access) && i < program->arrays.count; i++)
        PUT(writer, "    shift%u: u32,\n", i);
    LIST_FOR (i, &program->parameters) {
        uint32_t id = program->parameters.items[i].node;
        const struct node *node = node_of(writer, id);
        const struct node *source = node->op == OP_CAST ? node_of(writer, node->operands[0]) : node;
        PUT(writer, "    s%u: %s,", i, weft_dtype_name(node->dtype));
        if (source->op == OP_INPUT)
            end_line_naming(writer, source->payload);
        else
            PUT(writer, "\n");
    }
    PUT(writer, "}\n\n@group(0) @binding(0) var<uniform> p: Parameters;\n");
}

static void put_arrays(struct writer *writer) {
    const struct program *program = writer->program;
    uint32_t binding = 1;
    LIST_FOR (i, &program->pools) {
        const char *type = weft_dtype_name(program->pools.items[i]);
        PUT(writer, "@group(0) @binding(%u) var<storage, read> pool_%s: array<%s>;\n", binding++,
            type, type);
    }
    uint32_t first = program->access == ACCESS_POOLED ? writer->input_arrays : 0;
    for (uint32_t i = first; i < program->arrays.count; i++) {
        PUT(writer, "@group(0) @binding(%u) ", binding++);
        if (i < writer->input_arrays)
            PUT(writer, "var<storage, read> in%u", i);
        else
            PUT(writer, "var<storage, read_write> out");
        if (program->lanes > 1)
            PUT(writer, ": array<vec%u<%s>>;", program->lanes, array_type(writer, i));
        else
            PUT(writer, ": array<%s>;", array_type(writer, i));
        if (i < writer->input_arrays)
            end_line_naming(writer, program->arrays.items[i].input);
    }
    PUT(writer, "\n");
}

static void put_template(struct writer *writer, const char *template, const struct node *node) {
    for (const char *at = template; *at; at++) {
        if (*at != '$')
            text_append(&writer->text, at, 1);
        else if (*++at == 'T')
            text_put(&writer->text, weft_dtype_name(node->dtype));
        else
            PUT(writer, "t%u", node->operands[*at - '0']);
        if (*at == '\n' && at[1])
            PUT(writer, "    ");
    }
}

static void put_helpers(struct writer *writer) {
    bool *written = ARENA_ARRAY(writer->text.arena, bool, (size_t)op_count *DTYPE_COUNT);
    LIST_FOR (id, &writer->program->dag.nodes) {
        const struct node *node = node_of(writer, id);
        const struct op_info *info = &op_table[node->op];
        bool *done = &written[node->op * DTYPE_COUNT + node->dtype];
        if (!node->dtype || !info->helper || *done)
            continue;
        *done = true;
        PUT(writer, "\nfn %s", info->helper);
        put_template(writer, info->binary ? "_$T(x: $T, y: $T)" : "_$T(x: $T)", node);
        PUT(writer, " -> %s {\n    ", weft_dtype_name(node->dtype));
        put_template(writer, info->wgsl, node);
        PUT(writer, "}\n");
    }
}

/* Decimal where that surely reads back exactly, even if a reader rounds by way of f64. */
static void put_constant(struct writer *writer, weft_dtype dtype, double value) {
    struct number_text digits = number_format(value, dtype);
    const char *point = strpbrk(digits.string, ".e") ? "" : ".0";
    float narrow = (float)value;
    uint32_t narrow_bits;
    uint64_t bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &value, sizeof value);
    if (dtype == WEFT_F64 && (isnormal(value) || !bits))
        PUT(writer, "%s%slf", digits.string, point);
    else if (dtype == WEFT_F64)
        PUT(writer, "bitcast<f64>(0x%016" PRIx64 "lu)", bits);
    else if ((isnormal(narrow * 2) && isnormal(narrow) &&
              (float)number_parse(digits.string, NULL) == narrow) ||
             !bits)
        PUT(writer, "%s%sf", digits.string, point);
    else
        PUT(writer, "bitcast<f32>(0x%08" PRIx32 "u)", narrow_bits);
}

static void put_operation(struct writer *writer, const struct node *node) {
    const struct op_info *info = &op_table[node->op];
    if (node->op == OP_CONSTANT) {
        put_constant(writer, node->dtype, node_constant(node));
    } else if (info->helper) {
        PUT(writer, "%s", info->helper);
        put_template(writer, info->binary ? "_$T($0, $1)" : "_$T($0)", node);
    } else {
        put_template(writer, info->wgsl, node);
    }
}

/* The index of row i in an array's binding. */
static void put_index(struct writer *writer, uint32_t array) {
    if (has_shifts(writer->program->access))
        PUT(writer, "[i + p.shift%u]", array);
    else
        PUT(writer, "[i]");
}

/* One `let` for each term, constants too, so that WGSL evaluates none of them by its own rules for
 * constant expressions. */
static void put_terms(struct writer *writer) {
    const struct program *program = writer->program;
    uint32_t parameter = 0, array = 0;
    LIST_FOR (id, &program->dag.nodes) {
        const struct node *node = node_of(writer, id);
        if (!node->dtype)
            continue;
        PUT(writer, "    let t%u = ", id);
        if (parameter < program->parameters.count &&
            program->parameters.items[parameter].node == id) {
            PUT(writer, "p.s%u", parameter++);
        } else if (node->op != OP_INPUT) {
            put_operation(writer, node);
        } else if (program->access == ACCESS_VECTOR) {
            PUT(writer, "x%u", array++);
        } else if (program->access == ACCESS_POOLED) {
            PUT(writer, "pool_%s", array_type(writer, array));
            put_index(writer, array++);
        } else {
            PUT(writer, "in%u", array);
            put_index(writer, array++);
        }
        PUT(writer, ";\n");
    }
}

static void put_scalar_entry(struct writer *writer) {
    PUT(writer,
        "\n@compute @workgroup_size(%u)\n"
        "fn main(@builtin(global_invocation_id) id: vec3<u32>) {\n"
        "    let i = id.x;\n"
        "    if (i >= p.rows) {\n        return;\n    }\n",
        writer->program->threads);
    put_terms(writer);
    PUT(writer, "    out");
    put_index(writer, writer->input_arrays);
    PUT(writer, " = t%u;\n}\n", writer->program->root);
}

static void put_row_function(struct writer *writer) {
    PUT(writer, "\nfn formula(");
    for (uint32_t i = 0; i < writer->input_arrays; i++)
        PUT(writer, "%sx%u: %s", i ? ", " : "", i, array_type(writer, i));
    PUT(writer, ") -> %s {\n", array_type(writer, writer->input_arrays));
    put_terms(writer);
    PUT(writer, "    return t%u;\n}\n", writer->program->root);
}

/* Passes each input array, named as `prefix`, its number and `suffix`. */
static void put_row_call(struct writer *writer, const char *prefix, const char *suffix) {
    PUT(writer, "formula(");
    for (uint32_t i = 0; i < writer->input_arrays; i++)
        PUT(writer, "%s%s%u%s", i ? ", " : "", prefix, i, suffix);
    PUT(writer, ")");
}

/* All loads come first: they overlap in flight, and an output may be one of the inputs. */
static void put_whole_vectors(struct writer *writer) {
    uint32_t lanes = writer->program->lanes, vectors = writer->program->vectors;
    for (uint32_t vector = 0; vector < vectors; vector++)
        for (uint32_t i = 0; i < writer->input_arrays; i++)
            PUT(writer, "        let a%u_%u = in%u[i%u];\n", i, vector, i, vector);
    for (uint32_t vector = 0; vector < vectors; vector++) {
        PUT(writer, "        out[i%u] = vec%u(\n", vector, lanes);
        for (uint32_t lane = 0; lane < lanes; lane++) {
            PUT(writer, "            ");
            put_row_call(writer, "a",
                         arena_format(writer->text.arena, "_%u.%c", vector, "xyzw"[lane]));
            PUT(writer, lane + 1 < lanes ? ",\n" : ");\n");
        }
    }
}

/* Row by row, for the threads at the end of the arrays. */
static void put_last_rows(struct writer *writer) {
    uint32_t lanes = writer->program->lanes;
    PUT(writer,
        "    for (var i = i0; i <= i%u; i += %uu) {\n"
        "        for (var k = 0u; k < %uu && i * %uu + k < p.rows; k++) {\n"
        "            out[i][k] = ",
        writer->program->vectors - 1, writer->program->threads, lanes, lanes);
    put_row_call(writer, "in", "[i][k]");
    PUT(writer, ";\n        }\n    }\n");
}

/* A thread's vectors lie a workgroup apart, so that adjacent threads load adjacent bytes. */
static void put_vector_entry(struct writer *writer) {
    uint32_t threads = writer->program->threads, vectors = writer->program->vectors;
    PUT(writer,
        "\n@compute @workgroup_size(%u)\n"
        "fn main(@builtin(workgroup_id) group: vec3<u32>,\n"
        "        @builtin(local_invocation_index) lane: u32) {\n"
        "    let i0 = group.x * %uu + lane;\n",
        threads, threads * vectors);
    for (uint32_t vector = 1; vector < vectors; vector++)
        PUT(writer, "    let i%u = i0 + %uu;\n", vector, vector * threads);
    PUT(writer, "    if (i%u < p.rows / %uu) {\n", vectors - 1, writer->program->lanes);
    put_whole_vectors(writer);
    PUT(writer, "        return;\n    }\n");
    put_last_rows(writer);
    PUT(writer, "}\n");
}

const char *program_to_wgsl(struct arena *arena, const struct program *program) {
    struct writer writer = {{.arena = arena}, program, program->arrays.count - 1};
    PUT(&writer, "enable weft_precise;\n\n");
    put_uniform(&writer);
    put_arrays(&writer);
    put_helpers(&writer);
    if (program->access == ACCESS_VECTOR) {
        put_row_function(&writer);
        put_vector_entry(&writer);
    } else {
        put_scalar_entry(&writer);
    }
    return text_string(&writer.text);
}
