/* Stage attributes, and the inputs and outputs of entry points. */
#include "compiler/wgsl/check.h"
#include "compiler/wgsl/interface.h"

#include <string.h>

enum {
    COMPUTE = ONLY(STAGE_COMPUTE),
    VERTEX = ONLY(STAGE_VERTEX),
    FRAGMENT = ONLY(STAGE_FRAGMENT)
};

enum { MOST_CLIP_DISTANCES = 8 };
enum { PERSPECTIVE, LINEAR, FLAT };

/* Sorted by name. */
/* clang-format off */
static const struct wgsl_builtin_value builtin_values[] = {
    {"clip_distances", WEFT_F32, 0, 0, VERTEX, FEATURE_CLIP_DISTANCES},
    {"frag_depth", WEFT_F32, 1, 0, FRAGMENT},
    {"front_facing", WEFT_BOOL, 1, FRAGMENT},
    {"global_invocation_id", WEFT_U32, 3, COMPUTE, 0, 0, AGREE_NONE, IR_GLOBAL_ID},
    {"global_invocation_index", WEFT_U32, 1, COMPUTE, 0, 0, AGREE_NONE, INPUT_GLOBAL_INDEX},
    {"instance_index", WEFT_U32, 1, VERTEX},
    {"local_invocation_id", WEFT_U32, 3, COMPUTE, 0, 0, AGREE_NONE, IR_LOCAL_ID},
    {"local_invocation_index", WEFT_U32, 1, COMPUTE, 0, 0, AGREE_NONE, IR_LOCAL_INDEX},
    {"num_subgroups", WEFT_U32, 1, COMPUTE, 0, FEATURE_SUBGROUPS, AGREE_WORKGROUP,
     IR_SUBGROUP_COUNT},
    {"num_workgroups", WEFT_U32, 3, COMPUTE, 0, 0, AGREE_WORKGROUP, IR_GROUP_COUNT},
    {"position", WEFT_F32, 4, FRAGMENT, VERTEX},
    {"primitive_index", WEFT_U32, 1, FRAGMENT, 0, FEATURE_PRIMITIVE_INDEX},
    {"sample_index", WEFT_U32, 1, FRAGMENT},
    {"sample_mask", WEFT_U32, 1, FRAGMENT, FRAGMENT},
    {"subgroup_id", WEFT_U32, 1, COMPUTE, 0, FEATURE_SUBGROUPS, AGREE_SUBGROUP, IR_SUBGROUP_ID},
    {"subgroup_invocation_id", WEFT_U32, 1, COMPUTE | FRAGMENT, 0, FEATURE_SUBGROUPS, AGREE_NONE,
     IR_SUBGROUP_LANE},
    {"subgroup_size", WEFT_U32, 1, COMPUTE | FRAGMENT, 0, FEATURE_SUBGROUPS, AGREE_WORKGROUP,
     IR_SUBGROUP_SIZE},
    {"vertex_index", WEFT_U32, 1, VERTEX},
    {"workgroup_id", WEFT_U32, 3, COMPUTE, 0, 0, AGREE_WORKGROUP, IR_GROUP_ID},
    {"workgroup_index", WEFT_U32, 1, COMPUTE, 0, 0, AGREE_WORKGROUP, INPUT_GROUP_INDEX},
};
/* clang-format on */

const char *wgsl_stage_name(enum wgsl_stage stage) {
    return stage == STAGE_COMPUTE ? "compute" : stage == STAGE_VERTEX ? "vertex" : "fragment";
}

const struct wgsl_builtin_value *wgsl_builtin_value(struct wgsl_attribute *attributes) {
    const struct wgsl_attribute *builtin = wgsl_attribute(attributes, ATTRIBUTE_BUILTIN);
    return builtin ? &builtin_values[builtin->value] : NULL;
}

static bool is_builtin(struct wgsl_attribute *attributes, const char *name) {
    const struct wgsl_builtin_value *value = wgsl_builtin_value(attributes);
    return value && strcmp(value->name, name) == 0;
}

static const struct wgsl_builtin_value *find_builtin_value(struct wgsl_checker *c,
                                                           const struct wgsl_expr *word) {
    const struct wgsl_builtin_value *value = WGSL_FIND_ROW(builtin_values, word->name->text);
    if (value)
        return value;
    struct suggestion suggestion = {.wanted = word->name->text};
    for (size_t i = 0; i < COUNT_OF(builtin_values); i++)
        suggestion_consider(&suggestion, builtin_values[i].name);
    WGSL_FAIL(c->job, word->span, "unknown built-in value '%s'%s", word->name->text,
              wgsl_hint(c->job, &suggestion));
}

static void check_builtin(struct wgsl_checker *c, struct wgsl_attribute *builtin,
                          const struct wgsl_type *type) {
    static const char *const depth_modes[] = {"less", "greater"};
    const struct wgsl_expr *words = builtin->arguments;
    const struct wgsl_builtin_value *value = find_builtin_value(c, words->args[0]);
    builtin->value = (uint32_t)(value - builtin_values);
    if (value->feature)
        wgsl_need_feature(c, builtin->span, value->feature, value->name);
    if (words->count > 1 && !is_builtin(builtin, "frag_depth"))
        WGSL_FAIL(c->job, words->args[1]->span, "only 'frag_depth' takes a second argument");
    if (words->count > 1)
        WGSL_FIND_WORD(c, words->args[1], depth_modes, "depth mode");
    const struct wgsl_type *wanted = wgsl_shape(&c->types, value->scalar, MAX(value->rows, 1), 1);
    if (!value->rows) {
        uint32_t count = MIN(MAX(type->count, 1), MOST_CLIP_DISTANCES);
        wanted = wgsl_array(&c->types, wanted, count, NULL, builtin->span);
    }
    if (type != wanted)
        WGSL_FAIL(c->job, builtin->span, "'%s' must be '%s', not '%s'", value->name,
                  wanted->layout.name, type->layout.name);
}

static void check_interpolate(struct wgsl_checker *c, struct wgsl_attribute *interpolate) {
    static const char *const types[] = {
        [PERSPECTIVE] = "perspective", [LINEAR] = "linear", [FLAT] = "flat"};
    static const char *const smooth_samplings[] = {"center", "centroid", "sample"};
    static const char *const flat_samplings[] = {"first", "either"};
    const struct wgsl_expr *words = interpolate->arguments;
    interpolate->value = WGSL_FIND_WORD(c, words->args[0], types, "interpolation");
    if (words->count > 1 && interpolate->value == FLAT)
        WGSL_FIND_WORD(c, words->args[1], flat_samplings, "sampling for this interpolation");
    else if (words->count > 1)
        WGSL_FIND_WORD(c, words->args[1], smooth_samplings, "sampling for this interpolation");
}

void wgsl_check_io_attributes(struct wgsl_checker *c, struct wgsl_attribute *attributes,
                              const struct wgsl_type *type) {
    struct wgsl_attribute *builtin = wgsl_attribute(attributes, ATTRIBUTE_BUILTIN);
    struct wgsl_attribute *interpolate = wgsl_attribute(attributes, ATTRIBUTE_INTERPOLATE);
    const struct wgsl_attribute *invariant = wgsl_attribute(attributes, ATTRIBUTE_INVARIANT);
    const struct wgsl_attribute *location =
        wgsl_check_number(c, attributes, ATTRIBUTE_LOCATION, 0, UINT32_MAX);
    const struct wgsl_attribute *blend =
        wgsl_check_number(c, attributes, ATTRIBUTE_BLEND_SRC, 0, 1);
    if (builtin)
        check_builtin(c, builtin, type);
    if (interpolate)
        check_interpolate(c, interpolate);
    if (blend)
        wgsl_need_feature(c, blend->span, FEATURE_DUAL_SOURCE_BLENDING, "@blend_src");
    if (location && builtin)
        WGSL_FAIL(c->job, location->span, "a built-in value cannot have a '@location'");
    if (location && (type->columns != 1 || type->scalar == WEFT_BOOL))
        WGSL_FAIL(c->job, location->span,
                  "'@location' needs a number or a vector of them, not '%s'", type->layout.name);
    const struct wgsl_attribute *dependent = interpolate ? interpolate : blend;
    if (dependent && !location)
        WGSL_FAIL(c->job, dependent->span, "'@%s' needs a '@location'", dependent->text);
    if (invariant && !is_builtin(attributes, "position"))
        WGSL_FAIL(c->job, invariant->span, "'@invariant' is only valid on '@builtin(position)'");
}

static void claim_location(struct wgsl_checker *c, struct wgsl_claims *locations,
                           struct wgsl_attribute *attributes) {
    const struct wgsl_attribute *location = wgsl_attribute(attributes, ATTRIBUTE_LOCATION);
    uint64_t source = wgsl_attribute_or(attributes, ATTRIBUTE_BLEND_SRC, 0);
    if (location)
        wgsl_claim(c, locations, source << 32 | location->value, location->span, "this location");
}

void wgsl_check_struct_locations(struct wgsl_checker *c, const struct wgsl_decl *decl) {
    struct wgsl_claims locations = {0};
    const struct wgsl_type *blended = NULL;
    unsigned sources = 0;
    LIST_FOR (i, &decl->parts) {
        const struct wgsl_decl *member = decl->parts.items[i];
        claim_location(c, &locations, member->attributes);
        if (!wgsl_attribute(member->attributes, ATTRIBUTE_BLEND_SRC))
            continue;
        blended = blended ? blended : member->type;
        sources += member->type == blended &&
                   wgsl_attribute_or(member->attributes, ATTRIBUTE_LOCATION, 1) == 0;
    }
    if (blended && (sources != 2 || locations.claims.count != 2))
        WGSL_FAIL(
            c->job, decl->span,
            "to blend two sources, a struct needs only the two, of one type and at location 0");
}

/* One direction of an entry point's interface. */
struct interface {
    const struct wgsl_decl *entry;
    bool is_output;
    bool has_position;
    struct wgsl_claims builtins, locations;
};

static void check_user_datum(struct wgsl_checker *c, struct interface *io, struct span span,
                             struct wgsl_attribute *attributes, const struct wgsl_type *type) {
    unsigned stage = io->entry->function->stage;
    if (stage == STAGE_COMPUTE)
        WGSL_FAIL(c->job, span, "each input of a compute entry point needs a '@builtin'");
    if (!wgsl_attribute(attributes, ATTRIBUTE_LOCATION))
        WGSL_FAIL(c->job, span, "each input and output needs a '@builtin' or a '@location'");
    claim_location(c, &io->locations, attributes);
    const struct wgsl_attribute *blend = wgsl_attribute(attributes, ATTRIBUTE_BLEND_SRC);
    if (blend && (stage != STAGE_FRAGMENT || !io->is_output))
        WGSL_FAIL(c->job, blend->span, "'@blend_src' is only valid on a fragment shader's output");
    /* wgpu takes an integer to be flat without being told. */
    unsigned assumed = c->job->strict ? PERSPECTIVE : FLAT;
    if (io->is_output == (stage == STAGE_VERTEX) && dtype_is_integer(type->scalar) &&
        wgsl_attribute_or(attributes, ATTRIBUTE_INTERPOLATE, assumed) != FLAT)
        WGSL_FAIL(c->job, span, "an integer passed between stages needs '@interpolate(flat)'");
}

static void check_datum(struct wgsl_checker *c, struct interface *io, struct span span,
                        struct wgsl_attribute *attributes, const struct wgsl_type *type) {
    const struct wgsl_attribute *builtin = wgsl_attribute(attributes, ATTRIBUTE_BUILTIN);
    if (!builtin) {
        check_user_datum(c, io, span, attributes, type);
        return;
    }
    const struct wgsl_builtin_value *value = wgsl_builtin_value(attributes);
    unsigned stage = io->entry->function->stage;
    if (!((io->is_output ? value->outputs : value->inputs) & ONLY(stage)))
        WGSL_FAIL(c->job, builtin->span, "'%s' is not an %s of a %s shader", value->name,
                  io->is_output ? "output" : "input", wgsl_stage_name(stage));
    wgsl_claim(c, &io->builtins, builtin->value, builtin->span, "this built-in value");
    io->has_position |= is_builtin(attributes, "position");
}

static void check_data(struct wgsl_checker *c, struct interface *io, struct span span,
                       struct wgsl_attribute *attributes, const struct wgsl_type *type) {
    wgsl_check_io_attributes(c, attributes, type);
    if (type->kind != TYPE_STRUCT) {
        check_datum(c, io, span, attributes, type);
        return;
    }
    wgsl_spend(c->job, span, 8 * (uint64_t)type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        const struct wgsl_decl *member = type->members[i];
        check_datum(c, io, member->span, member->attributes, member->type);
    }
}

static void check_workgroup_size(struct wgsl_checker *c, const struct wgsl_expr *sizes) {
    unsigned scalar = ABSTRACT_INT;
    for (uint32_t i = 0; i < sizes->count; i++) {
        struct wgsl_expr *size = sizes->args[i];
        const struct wgsl_type *type = wgsl_check_value(c, size);
        wgsl_need_phase(c, size, PHASE_OVERRIDE, "a workgroup's size");
        if (scalar == ABSTRACT_INT && (type->scalar == WEFT_I32 || type->scalar == WEFT_U32))
            scalar = type->scalar;
    }
    for (uint32_t i = 0; i < sizes->count; i++) {
        struct wgsl_expr *size = sizes->args[i];
        wgsl_coerce(c, size, wgsl_scalar_type(&c->types, scalar == WEFT_U32 ? WEFT_U32 : WEFT_I32),
                    "this size of the workgroup");
        if (size->phase == PHASE_CONST)
            wgsl_check_count(c->job, size, size->value);
    }
}

static void check_stage(struct wgsl_checker *c, const struct wgsl_decl *decl) {
    static const uint8_t kinds[STAGE_COUNT] = {ATTRIBUTE_COMPUTE, ATTRIBUTE_VERTEX,
                                               ATTRIBUTE_FRAGMENT};
    struct wgsl_function *function = decl->function;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        const struct wgsl_attribute *attribute = wgsl_attribute(decl->attributes, kinds[stage]);
        if (!attribute)
            continue;
        if (function->is_entry)
            WGSL_FAIL(c->job, attribute->span, "a function can have only one stage");
        function->is_entry = true;
        function->stage = (uint8_t)stage;
    }
    bool computes = function->is_entry && function->stage == STAGE_COMPUTE;
    const struct wgsl_attribute *size = wgsl_attribute(decl->attributes, ATTRIBUTE_WORKGROUP_SIZE);
    if (size && !computes)
        WGSL_FAIL(c->job, size->span, "'@workgroup_size' needs '@compute'");
    if (computes && !size)
        WGSL_FAIL(c->job, decl->span, "a compute entry point needs '@workgroup_size'");
    if (computes && decl->type)
        WGSL_FAIL(c->job, decl->declared->span, "a compute entry point cannot return a value");
    if (size)
        check_workgroup_size(c, size->arguments);
}

static void refuse_io(struct wgsl_checker *c, const struct wgsl_attribute *attributes) {
    if (attributes)
        WGSL_FAIL(c->job, attributes->span, "'@%s' is only valid in an entry point's signature",
                  attributes->text);
}

void wgsl_check_interface(struct wgsl_checker *c, struct wgsl_decl *decl) {
    const struct wgsl_function *function = decl->function;
    check_stage(c, decl);
    struct interface inputs = {decl, false}, outputs = {decl, true};
    LIST_FOR (i, &decl->parts) {
        const struct wgsl_decl *parameter = decl->parts.items[i];
        if (function->is_entry)
            check_data(c, &inputs, parameter->span, parameter->attributes, parameter->type);
        else
            refuse_io(c, parameter->attributes);
    }
    if (!function->is_entry)
        refuse_io(c, function->result_attributes);
    else if (decl->type)
        check_data(c, &outputs, decl->declared->span, function->result_attributes, decl->type);
    if (function->is_entry && function->stage == STAGE_VERTEX && !outputs.has_position)
        WGSL_FAIL(c->job, decl->span, "a vertex entry point must return '@builtin(position)'");
}
