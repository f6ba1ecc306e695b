/* Orbitals by the names that chemists give them. */
#include "base/error.h"
#include "base/memory.h"
#include "science/chemistry/molecule.h"
#include "science/chemistry/scanner.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct level {
    double electrons, energy;
    size_t orbital;
};

/* Files may be in order of symmetry, and natural orbitals have no energies to speak of. */
static int compare_levels(const void *first, const void *second) {
    const struct level *a = first, *b = second;
    if (a->electrons != b->electrons)
        return a->electrons > b->electrons ? -1 : 1;
    if (a->energy != b->energy)
        return a->energy < b->energy ? -1 : 1;
    return a->orbital < b->orbital ? -1 : 1;
}

/* The orbitals of one spin, from the lowest up. */
struct ladder {
    struct level *levels;
    size_t count, occupied;
};

static void fill_ladder(struct ladder *ladder, const weft_molecule *molecule, weft_spin spin) {
    /* Below a third, which is what one electron leaves in each of three degenerate orbitals. */
    static const double least_occupied = 0.3, resolution = 1e-4;
    for (size_t i = 0; i < molecule->info.orbital_count; i++) {
        const weft_orbital *orbital = &molecule->info.orbitals[i];
        if (!molecule->restricted && orbital->spin != spin)
            continue;
        double electrons =
            spin == WEFT_SPIN_ALPHA ? orbital->occupation : orbital_electrons(molecule, i, spin);
        ladder->occupied += electrons >= least_occupied;
        ladder->levels[ladder->count++] =
            (struct level){round(orbital->occupation / resolution),
                           isnan(orbital->energy) ? INFINITY : orbital->energy, i};
    }
    qsort(ladder->levels, ladder->count, sizeof *ladder->levels, compare_levels);
}

/* `steps` counts up from the HOMO. */
static weft_status climb(const weft_molecule *molecule, const char *name, weft_spin spin,
                         int64_t steps, size_t *out_index) {
    struct ladder ladder = {memory_alloc(molecule->info.orbital_count * sizeof(struct level))};
    if (!ladder.levels)
        return FAIL_MEMORY();
    fill_ladder(&ladder, molecule, spin);
    int64_t rung = (int64_t)ladder.occupied - 1 + steps;
    bool found = rung >= 0 && (size_t)rung < ladder.count;
    if (found)
        *out_index = ladder.levels[rung].orbital;
    memory_free(ladder.levels);
    if (found)
        return WEFT_OK;
    return FAIL(WEFT_ERROR_ARGUMENT,
                "there is no %s %s: of that spin, %zu orbitals are occupied and %zu are empty",
                spin == WEFT_SPIN_BETA ? "beta" : "alpha", name, ladder.occupied,
                ladder.count - ladder.occupied);
}

/* All of `text` as digits, or -1. */
static int64_t read_count(const char *text) {
    size_t length = strspn(text, "0123456789");
    return length && length < 18 && !text[length] ? strtoll(text, NULL, 10) : -1;
}

weft_status weft_molecule_find_orbital(const weft_molecule *molecule, const char *name,
                                       weft_spin spin, size_t *out_index) {
    REQUIRE(molecule);
    REQUIRE(name);
    REQUIRE(out_index);
    if ((unsigned)spin > WEFT_SPIN_BETA)
        return FAIL(WEFT_ERROR_ARGUMENT, "%d is not a spin", (int)spin);
    struct slice word = {name, name + strlen(name)};
    bool lumo = slice_starts_with(word, "lumo");
    if (lumo || slice_starts_with(word, "homo")) {
        const char *sign = name + strlen("homo");
        int64_t steps = *sign == '+' || *sign == '-' ? read_count(sign + 1) : *sign ? -1 : 0;
        if (steps >= 0)
            return climb(molecule, name, spin, lumo + (*sign == '-' ? -steps : steps), out_index);
    }
    int64_t number = read_count(name);
    if (number < 0)
        return FAIL(WEFT_ERROR_SOURCE,
                    "'%s' names no orbital: give homo, lumo, homo-N, lumo+N or a number", name);
    if (number == 0 || (uint64_t)number > molecule->info.orbital_count)
        return FAIL(WEFT_ERROR_ARGUMENT, "there is no orbital %" PRId64 ": they run from 1 to %zu",
                    number, molecule->info.orbital_count);
    *out_index = (size_t)number - 1;
    return WEFT_OK;
}
