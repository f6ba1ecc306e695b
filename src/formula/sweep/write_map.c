/* The skeleton that stores a value for each element. */
#include "formula/sweep/writer.h"

/* Each array's index at the element of the x part that has this name. */
static const char *const *indices_at(struct writer *w, const char *x) {
    const char **indices = ARENA_ARRAY(w->text.arena, const char *, w->form->array_count);
    put_axes(w, PART_X, x);
    for (uint32_t i = 0; i < w->form->array_count; i++)
        indices[i] = FORMAT(w, "at%u%s", i, offset_by(w, i, PART_X, x));
    return indices;
}

static void put_element(struct writer *w) {
    const char *const *indices = indices_at(w, "x");
    put_loads(w, "e", indices, PART_X, 1);
    put_call(w, "r", "e", 0);
    for (uint32_t root = 0, i = w->form->source_count; i < w->form->array_count; root++, i++)
        put_store(w, root, indices[i], FORMAT(w, "r.v%u", root));
}

static void put_vector_stores(struct writer *w, uint32_t vector, const char *const *indices) {
    uint32_t lanes = w->form->lanes;
    for (uint32_t lane = 0; lane < lanes; lane++)
        put_call(w, FORMAT(w, "r%u_%u", vector, lane), FORMAT(w, "e%u", vector), lane);
    for (uint32_t root = 0, i = w->form->source_count; i < w->form->array_count; root++, i++) {
        struct text parts = {.arena = w->text.arena};
        for (uint32_t lane = 0; lane < lanes; lane++)
            text_format(&parts, "%s%s", lane ? ", " : "",
                        stored_value(w, root, FORMAT(w, "r%u_%u.v%u", vector, lane, root)));
        put_line(w, "b%u[(%s) / %u] = vec%u(%s);", w->form->arrays[i].binding, indices[i], lanes,
                 lanes, text_string(&parts));
    }
}

/* A thread's vectors lie a workgroup apart, so that adjacent threads load adjacent bytes. All loads
 * come first: they overlap in flight, and an output may be one of the inputs. */
static void put_vectors(struct writer *w) {
    const struct form *form = w->form;
    uint32_t lanes = form->lanes, vectors = form->batch / lanes, apart = form->threads * lanes;
    const char *const **indices = ARENA_ARRAY(w->text.arena, const char *const *, vectors);
    put_line(w, "let x0 = id.x / %u * %u + id.x %% %u * %u;", form->threads, apart * vectors,
             form->threads, lanes);
    put_line(w, "if (x0 + %u <= p.width) {", (vectors - 1) * apart + lanes);
    for (uint32_t vector = 0; vector < vectors; vector++) {
        if (vector)
            put_line(w, "let x%u = x0 + %u;", vector, vector * apart);
        indices[vector] = indices_at(w, FORMAT(w, "x%u", vector));
        put_loads(w, FORMAT(w, "e%u", vector), indices[vector], PART_X, lanes);
    }
    for (uint32_t vector = 0; vector < vectors; vector++)
        put_vector_stores(w, vector, indices[vector]);
    put_line(w, "return;");
    put_line(w, "}");

    put_line(w, "for (var k = 0u; k < %u; k++) {", form->batch);
    put_line(w, "let x = x0 + k / %u * %u + k %% %u;", lanes, apart, lanes);
    put_line(w, "if (x >= p.width) { break; }");
    put_element(w);
    put_line(w, "}");
}

void write_map(struct writer *w) {
    const struct form *form = w->form;
    put_line(w, "@compute @workgroup_size(%u)", form->threads);
    put_line(w, "fn main(@builtin(global_invocation_id) id: vec3<u32>) {");
    if (form->ranks[PART_Y])
        put_line(w, "let y = id.y;");
    put_axes(w, PART_Y, "y");
    for (uint32_t i = 0; i < form->array_count; i++)
        put_line(w, "let at%u = p.start%u%s;", i, i, offset_by(w, i, PART_Y, "y"));
    if (form->lanes > 1) {
        put_vectors(w);
    } else {
        put_line(w, "let x = id.x;");
        if (form->threads > 1)
            put_line(w, "if (x >= p.width) { return; }");
        put_element(w);
    }
    put_line(w, "}");
}
