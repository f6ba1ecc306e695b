/* Program -> WGSL. Every identifier is generated; inputs' names appear only in comments, and the
 * lexer lets no line break into a name. */
#include "base/dtype.h"
#include "base/number.h"
#include "base/text.h"
#include "formula/node_wgsl.h"
#include "formula/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NAME_SHOWN = 200 };

struct writer {
    struct text text;
    const struct program *program;
    uint32_t input_arrays; /* the output comes after them */
    struct wgsl_helpers helpers;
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
        const struct node *source =
            node->op == OP_PARAMETER ? node_of(writer, node->operands[0]) : node;
        PUT(writer, "    s%u: %s,", i, node_wgsl_storage_type(node->dtype));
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

static void put_operation(struct writer *writer, const struct node *node) {
    const char *operands[MAX_OPERANDS];
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        operands[i] = arena_format(writer->text.arena, "t%u", node->operands[i]);
    PUT(writer, "%s", node_wgsl(&writer->helpers, &writer->program->dag, node, operands));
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
            const char *stored = arena_format(writer->text.arena, "p.s%u", parameter++);
            PUT(writer, "%s", node_wgsl_load(&writer->helpers, node->dtype, stored));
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
    struct writer writer = {
        {.arena = arena}, program, program->arrays.count - 1, {.text.arena = arena}};
    PUT(&writer, "enable weft_precise;\n\n");
    put_uniform(&writer);
    put_arrays(&writer);
    if (program->access == ACCESS_VECTOR) {
        put_row_function(&writer);
        put_vector_entry(&writer);
    } else {
        put_scalar_entry(&writer);
    }
    PUT(&writer, "%s", text_string(&writer.helpers.text));
    return text_string(&writer.text);
}
