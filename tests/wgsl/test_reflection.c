/* Layouts, bindings, entry points and overrides, as the API reports them. */
#include "support/wgsl.h"

#include <stdio.h>

static void types_have_their_layout(void **state) {
    (void)state;
    static const struct {
        const char *name;
        uint64_t size, align, stride;
    } cases[] = {
        {"f16", 2, 2, 0},
        {"vec3<f32>", 12, 16, 4},
        {"vec3<f16>", 6, 8, 2},
        {"vec3<f64>", 24, 32, 8},
        {"mat3x3<f32>", 48, 16, 16},
        {"mat4x2<f16>", 16, 4, 4},
        {"array<vec3<f32>, 3>", 48, 16, 16},
        {"array<vec2<u32>>", 8, 8, 8},
        {"atomic<u64>", 8, 8, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char source[128];
        snprintf(source, sizeof source,
                 "enable f16; @group(0) @binding(0) var<storage, read_write> a: %s;",
                 cases[i].name);
        weft_module *module = valid_module(source);
        const weft_type *type = weft_module_get_info(module)->bindings[0]->type;
        assert_string_equal(type->name, cases[i].name);
        assert_int_equal(type->size, cases[i].size);
        assert_int_equal(type->align, cases[i].align);
        assert_int_equal(type->stride, cases[i].stride);
        weft_module_release(module);
    }
}

static void members_have_their_offsets(void **state) {
    (void)state;
    weft_module *module = valid_module(
        "struct Inner { a: f32, b: vec2f }"
        "struct S { v: vec3f, n: u32, @size(20) i: Inner, @align(64) k: i32, rest: array<Inner> }"
        "@group(0) @binding(0) var<storage> s: S;");
    const weft_type *type = weft_module_get_info(module)->bindings[0]->type;
    static const uint64_t offsets[] = {0, 12, 16, 64, 72};
    assert_int_equal(type->count, 5);
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(type->fields[i]->offset, offsets[i]);
    assert_int_equal(type->size, 128);
    assert_int_equal(type->dtype, WEFT_DTYPE_NONE);
    assert_string_equal(type->fields[4]->name, "rest");
    assert_int_equal(type->fields[4]->type->count, 0);
    assert_int_equal(type->fields[4]->type->dtype, WEFT_F32);
    weft_module_release(module);
}

static void an_entry_has_the_bindings_that_it_uses(void **state) {
    (void)state;
    weft_module *module = valid_module("@group(2) @binding(5) var<storage, read_write> out: u32;"
                                       "@group(0) @binding(0) var<storage> unused: u32;"
                                       "@group(0) @binding(1) var s: sampler;"
                                       "@group(0) @binding(2) var<uniform> given: u32;"
                                       "var<immediate> pushed: u32;"
                                       "fn get_given() -> u32 { return pushed + given; }"
                                       "@fragment fn f() {}" MAIN("let a = get_given(); out = a;"));
    const weft_module_info *info = weft_module_get_info(module);
    assert_int_equal(info->binding_count, 4);
    assert_int_equal(info->entry_count, 1);
    assert_int_equal(info->entries[0]->binding_count, 3);
    const weft_binding *const *used = info->entries[0]->bindings;
    assert_string_equal(used[0]->name, "out");
    assert_true(used[0]->group == 2 && used[0]->binding == 5 && used[0]->writable &&
                !used[0]->uniform);
    assert_string_equal(used[1]->name, "given");
    assert_true(used[1]->uniform && !used[1]->writable);
    assert_true(used[2]->uniform && used[2]->group == UINT32_MAX);
    weft_module_release(module);
}

static void workgroup_sizes_use_the_defaults_of_overrides(void **state) {
    (void)state;
    weft_module *module =
        valid_module("@id(3) override side = 4u; override depth: u32; override fast = true;"
                     "@compute @workgroup_size(side * 2, 3, depth) fn first() {}"
                     "@compute @workgroup_size(1 / (side - 4)) fn second() {}");
    const weft_module_info *info = weft_module_get_info(module);
    assert_memory_equal(info->entries[0]->workgroup_size, ((uint32_t[]){8, 3, 0}), 12);
    assert_memory_equal(info->entries[1]->workgroup_size, ((uint32_t[]){0, 1, 1}), 12);
    assert_int_equal(info->override_count, 3);
    assert_true(info->overrides[0]->id == 3 && info->overrides[0]->has_default);
    assert_true(info->overrides[1]->id == -1 && !info->overrides[1]->has_default);
    assert_int_equal(info->overrides[2]->dtype, WEFT_BOOL);
    weft_module_release(module);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_have_their_layout),
        cmocka_unit_test(members_have_their_offsets),
        cmocka_unit_test(an_entry_has_the_bindings_that_it_uses),
        cmocka_unit_test(workgroup_sizes_use_the_defaults_of_overrides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
