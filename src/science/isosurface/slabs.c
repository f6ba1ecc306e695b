#include "science/isosurface/slabs.h"

#include "base/error.h"
#include "science/isosurface/cases.h"
#include "science/mesh/mesh.h"

#include <inttypes.h>

enum {
    HALO_PLANES = 3,
    /* So that every index and count of a slab fits 32 bits. */
    MAX_SLAB_POINTS = 1 << 28,
    MAX_MASK_SIZE = 1 << 30,
    /* Larger slabs would gain nothing, and cost fresh pages and the chance to cancel. */
    CPU_SLAB_POINTS = 1 << 24,
    CPU_SLAB_PLANES = 16,
    MIN_PIECE_ITEMS = 1 << 8,
    GPU_PIECE_ITEMS = 1 << 21,
    CPU_PIECE_ITEMS = 1 << 26,
    PIECE_BUFFERS = 4, /* two that kernels write, and as much staging to read them through */
    MAX_BINDING_ALIGNMENT = 256
};

static uint64_t plane_points(const weft_lattice *lattice) {
    return lattice->counts[1] * lattice->counts[2];
}

static uint64_t plane_words(const weft_lattice *lattice) {
    return divide_up(lattice->counts[1], BAND_ROWS) * lattice->counts[2];
}

/* Up to the block of the word after the last, and one more block. */
static uint64_t level_words(const weft_lattice *lattice, uint64_t planes) {
    return (planes * plane_words(lattice) / BLOCK_WORDS + 2) * BLOCK_WORDS;
}

struct slab slab_at(const weft_lattice *lattice, uint64_t first, uint64_t planes) {
    uint64_t left = lattice->counts[0] - first, before = first > 0;
    uint64_t owned = MIN(planes, left), masked = MIN(planes + 2, left);
    return (struct slab){
        .owned = {first, owned},
        .values = {first - before, before + masked},
        .mask_planes = masked,
        .owned_words = owned * plane_words(lattice),
        .counted_words = MIN(planes + 1, left) * plane_words(lattice),
        .level_words = level_words(lattice, masked),
    };
}

static struct cut measure(const struct field_source *field, size_t level_count, struct cut cut,
                          bool on_cpu) {
    const weft_lattice *lattice = &field->lattice;
    uint64_t planes = MIN(cut.planes + HALO_PLANES, lattice->counts[0]);
    uint64_t words = level_words(lattice, planes) * level_count;
    /* The last words' neighbours are read, and then masked off, as any others' are. */
    uint64_t beyond = plane_words(lattice) + lattice->counts[2] + 1;
    cut.sizes = (struct slab_sizes){planes * plane_points(lattice) * weft_dtype_size(field->dtype),
                                    (words + beyond) * sizeof(uint32_t),
                                    words / BLOCK_WORDS * 2 * sizeof(uint32_t)};
    uint64_t tables = buffer_footprint(cut.sizes.blocks) +
                      buffer_footprint(CASE_COUNT * sizeof(struct cell_case)) +
                      buffer_footprint(level_count * 2 * sizeof(double));
    cut.memory = field->work.needs.memory + 2 * buffer_footprint(cut.sizes.mask) + tables;
    if (!cut.in_place)
        cut.memory += buffer_footprint(cut.sizes.values);
    /* A GPU's tables pass through staging too. */
    if (!on_cpu)
        cut.memory += tables + PIECE_BUFFERS * buffer_footprint(cut.piece_items * ITEM_SIZE);
    return cut;
}

static uint64_t largest_binding(const struct cut *cut) {
    uint64_t fixed = CASE_COUNT * sizeof(struct cell_case);
    return MAX(MAX(cut->sizes.values + MAX_BINDING_ALIGNMENT, cut->sizes.mask), fixed);
}

static bool can_be_indexed(const struct field_source *field, const struct cut *cut) {
    return cut->sizes.values / weft_dtype_size(field->dtype) <= MAX_SLAB_POINTS &&
           cut->sizes.mask <= MAX_MASK_SIZE;
}

weft_status cut_needs(const struct field_source *field, size_t level_count, struct needs *needs) {
    const uint64_t *counts = field->lattice.counts;
    struct cut least = {1, MIN_PIECE_ITEMS, field->resident.buffer != NULL};
    least = measure(field, level_count, least, false);
    if (counts[0] > INT32_MAX || counts[1] > MAX_SLAB_POINTS / (1 + HALO_PLANES) / counts[2] ||
        !can_be_indexed(field, &least))
        return FAIL(WEFT_ERROR_UNSUPPORTED,
                    "a field of %" PRIu64 " x %" PRIu64 " x %" PRIu64 " points is too large for "
                    "%zu surfaces at once; a plane may have up to 2^26 points",
                    counts[0], counts[1], counts[2], level_count);
    *needs = field->work.needs;
    needs->features |= field->dtype == WEFT_F64 ? WEFT_FEATURE_F64 : 0;
    needs->workgroup_threads = MAX(needs->workgroup_threads, GROUP_THREADS);
    needs->workgroup_memory = MAX(needs->workgroup_memory, sizeof(uint32_t) * 2 * BLOCK_WORDS);
    needs->bindings = MAX(needs->bindings, 5);
    needs->binding_size = MAX(needs->binding_size, largest_binding(&least));
    needs->memory = least.memory;
    return WEFT_OK;
}

struct cut cut_field(const struct field_source *field, size_t level_count, const struct job *job) {
    const weft_lattice *lattice = &field->lattice;
    const uint64_t budget = job->limits->budget;
    const uint64_t binding = MIN(job->limits->max_binding_size, job->limits->max_buffer_size);
    struct cut cut = {1, MIN_PIECE_ITEMS,
                      field->resident.buffer || (field->resident.host && job->on_cpu)};
    cut = measure(field, level_count, cut, job->on_cpu);
    /* Pieces get up to an eighth of what is spare. On the CPU they are made in place. */
    uint64_t spare = job->on_cpu ? UINT64_MAX : budget - MIN(budget, cut.memory);
    uint64_t items = MIN(spare / 8 / PIECE_BUFFERS, binding) / ITEM_SIZE;
    items = MIN(items, CASE_MAX_TRIANGLES * lattice->counts[0] * plane_points(lattice));
    cut.piece_items =
        MAX(MIN(items, job->on_cpu ? CPU_PIECE_ITEMS : GPU_PIECE_ITEMS), MIN_PIECE_ITEMS);
    cut = measure(field, level_count, cut, job->on_cpu);
    uint64_t most = lattice->counts[0];
    if (job->on_cpu)
        most = MIN(most, MAX(CPU_SLAB_POINTS / plane_points(lattice), CPU_SLAB_PLANES));
    while (cut.planes < most) {
        struct cut larger = cut;
        larger.planes = most - (most - cut.planes) / 2;
        larger = measure(field, level_count, larger, job->on_cpu);
        if (larger.memory <= budget && largest_binding(&larger) <= binding &&
            can_be_indexed(field, &larger))
            cut = larger;
        else
            most = larger.planes - 1;
    }
    return cut;
}
