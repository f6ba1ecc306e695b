/* Cutting a field into slabs that fit a job's budget and limits. */
#ifndef WEFT_SCIENCE_SLABS_H
#define WEFT_SCIENCE_SLABS_H

#include "science/isosurface/isosurface.h"

/* As in marching.wgsl. */
enum { BAND_ROWS = 32, BLOCK_WORDS = 64, GROUP_THREADS = 64 };

struct slab {
    struct planes owned;  /* whose vertices and cells it makes */
    struct planes values; /* with the neighbours that gradients and the last cells need */
    uint64_t mask_planes; /* from the first that it owns */
    uint64_t owned_words, counted_words, level_words; /* see marching.wgsl */
};

struct slab slab_at(const weft_lattice *lattice, uint64_t first, uint64_t planes);

/* The most that any slab needs of each buffer, in bytes. */
struct slab_sizes {
    uint64_t values, mask, blocks; /* the offsets take as much as the mask */
};

struct cut {
    uint64_t planes;      /* that a slab owns */
    uint64_t piece_items; /* vertices or triangles that are made at once */
    bool in_place;        /* the values are read where they are, and need no buffer */
    struct slab_sizes sizes;
    uint64_t memory; /* held of the budget at most, with the source's own */
};

/* What a device must offer for slabs of one plane. Fails if a plane is too large for any. */
weft_status cut_needs(const struct field_source *field, size_t level_count, struct needs *needs);

/* The largest slabs that suit the job, whose limits meet those needs. */
struct cut cut_field(const struct field_source *field, size_t level_count, const struct job *job);

#endif
