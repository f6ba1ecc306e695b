/* Atoms as balls, and the bonds that their distances suggest as sticks. */
#include "science/picture/scene.h"

#include <stdlib.h>

static const double bohr_per_picometre = 0.0188972612;
static const double stick_radius = 0.15;
static const double bond_stretch = 1.2; /* beyond the sum of two covalent radii */

/* Covalent radii in picometres, by atomic number. */
static const uint8_t radii[] = {
    77,  31,  28,  128, 96,  84,  76,  71,  66,  57,  58,  166, 141, 121, 111, 107, 105,
    102, 106, 203, 176, 170, 160, 153, 139, 139, 132, 126, 124, 132, 122, 122, 120, 119,
    120, 120, 116, 220, 195, 190, 175, 164, 154, 147, 146, 142, 139, 145, 144, 142, 139,
    139, 138, 139, 140, 244, 215, 207, 204, 203, 201, 199, 198, 198, 196, 194, 192, 192,
    189, 190, 187, 187, 175, 170, 162, 151, 144, 141, 136, 136, 132, 145, 146, 148, 140,
    150, 150, 255, 221, 215, 206, 200, 196, 190, 187, 180, 169,
};

static double covalent_radius(uint32_t element) {
    return radii[MIN(element, COUNT_OF(radii) - 1)] * bohr_per_picometre;
}

/* The colours of ball-and-stick models, with a steel grey for the metals that have none. */
static uint32_t element_color(uint32_t element) {
    enum { NOBLE = 0x7fd4e0, ALKALI = 0x9b59d6, EARTH = 0x4fb84a, METAL = 0x9aa5b8 };
    static const uint32_t colors[] = {
        [0] = 0xe87fc0,  [1] = 0xe6e6e6,  [2] = NOBLE,     [3] = ALKALI,    [4] = EARTH,
        [5] = 0xf2a9a0,  [6] = 0x4c4f55,  [7] = 0x2f47d8,  [8] = 0xe0201c,  [9] = 0x9be05a,
        [10] = NOBLE,    [11] = ALKALI,   [12] = EARTH,    [14] = 0xdcbf98, [15] = 0xf07d12,
        [16] = 0xf2d827, [17] = 0x2fcc3a, [18] = NOBLE,    [19] = ALKALI,   [20] = EARTH,
        [26] = 0xcf6232, [27] = 0xe58a9c, [28] = 0x5cbf66, [29] = 0xc47a3c, [34] = 0xf5a623,
        [35] = 0x9e2b25, [36] = NOBLE,    [37] = ALKALI,   [38] = EARTH,    [47] = 0xc8c8d0,
        [53] = 0x8a1f94, [54] = NOBLE,    [55] = ALKALI,   [56] = EARTH,    [79] = 0xf0c330,
        [86] = NOBLE,    [87] = ALKALI,   [88] = EARTH,
    };
    return element < COUNT_OF(colors) && colors[element] ? colors[element] : METAL;
}

static int compare_x(const void *left, const void *right) {
    const weft_atom *a = left, *b = right;
    return (a->position[0] > b->position[0]) - (a->position[0] < b->position[0]);
}

/* Each half has its atom's colour. */
static void add_bond(struct arena *arena, struct molecule_model *model, struct solid a,
                     struct solid b) {
    double length = vector_length(vector_subtract(a.from, b.from));
    if (length <= a.radius + b.radius)
        return;
    double part = (length + a.radius - b.radius) / (2 * length);
    struct vector middle = vector_mix(a.from, 1 - part, b.from, part);
    LIST_PUSH(arena, &model->solids, (struct solid){a.from, middle, stick_radius, a.color});
    LIST_PUSH(arena, &model->solids, (struct solid){b.from, middle, stick_radius, b.color});
}

/* The atoms are the model's balls, sorted along x. */
static void add_bonds(struct arena *arena, struct molecule_model *model, const weft_atom *atoms) {
    const double longest = bond_stretch * 2 * UINT8_MAX * bohr_per_picometre;
    for (uint32_t i = 0; i < model->ball_count; i++) {
        for (uint32_t j = i + 1; j < model->ball_count; j++) {
            struct solid a = model->solids.items[i], b = model->solids.items[j];
            if (b.from.x - a.from.x > longest)
                break;
            double reach = covalent_radius(atoms[i].element) + covalent_radius(atoms[j].element);
            /* The hydrogen molecule's bond is long for its radii. */
            if (vector_length(vector_subtract(a.from, b.from)) < MAX(bond_stretch * reach, 1.7))
                add_bond(arena, model, a, b);
        }
    }
}

struct molecule_model model_molecule(struct arena *arena, const weft_atom *atoms, size_t count) {
    struct molecule_model model = {0};
    weft_atom *real = ARENA_ARRAY(arena, weft_atom, count + 1);
    for (size_t i = 0; i < count; i++)
        if (atoms[i].charge != 0)
            real[model.ball_count++] = atoms[i];
    qsort(real, model.ball_count, sizeof *real, compare_x);
    for (uint32_t i = 0; i < model.ball_count; i++) {
        struct vector centre = VECTOR_AT(real[i].position);
        double radius = 0.22 + 0.2 * covalent_radius(real[i].element);
        LIST_PUSH(arena, &model.solids,
                  (struct solid){centre, centre, radius, element_color(real[i].element)});
    }
    add_bonds(arena, &model, real);
    return model;
}
