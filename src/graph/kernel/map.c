/* Groups without reductions: as kernels, and as the epilogues of products. */
#include "graph/kernel/composer.h"

#include <inttypes.h>

struct graph_kernel write_map_kernel(struct arena *arena, const struct kernel_target *target,
                                     const struct fused *fused) {
    struct composer composer = composer_start(arena, fused, tiling_for(target, fused)),
                    *c = &composer;
    struct kernel_source *s = &c->source;
    const struct tiling *t = &c->tiling;
    uint32_t span = t->lanes * t->batch;
    compose_accessors(c);
    add_line(s, "@compute @workgroup_size(%u)", t->lanes);
    add_line(s, "fn main(@builtin(global_invocation_id) id: vec3u) {");
    add_line(s, "let row = id.y;");
    if (t->batch == 1)
        add_line(s, "let first = id.x;");
    else
        add_line(s, "let first = id.x / %uu * %uu + id.x %% %uu;", t->lanes, span, t->lanes);
    if (s->rows.width % span)
        add_line(s, "if first >= %" PRIu64 "u { return; }", s->rows.width);
    compose_batch(c, 0, "first", s->rows.width % span ? 1 : t->batch);
    add_line(s, "}");
    return kernel_source_finish(s, divide_up(s->rows.width, span), s->rows.count);
}

const char *write_epilogue(struct arena *arena, const struct fused *fused, uint32_t sum) {
    struct composer c = composer_start(arena, fused, (struct tiling){0});
    const struct terminal *loads = fused->loads.items, *store = &fused->stores.items[0];
    struct text operands = {arena};
    LIST_FOR (i, &fused->loads) {
        c.names[loads[i].node] = arena_format(arena, "v%u", loads[i].node);
        if (i != sum)
            text_format(&operands, ", v%u: %s", loads[i].node,
                        node_wgsl_register_type(loads[i].tensor->dtype));
    }
    add_line(&c.source, "fn epilogue(v%u: %s%s) -> %s {", loads[sum].node,
             node_wgsl_register_type(loads[sum].tensor->dtype), text_string(&operands),
             node_wgsl_register_type(store->tensor->dtype));
    add_line(&c.source, "return %s;", compose_value(&c, store->node));
    add_line(&c.source, "}");
    return arena_format(arena, "%s\n%s", text_string(&c.source.helpers.text),
                        text_string(&c.source.code));
}
