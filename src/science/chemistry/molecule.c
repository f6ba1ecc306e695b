#include "science/chemistry/molecule.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

struct primitive {
    struct gaussian gaussian;
    uint32_t *place; /* in its shell's list of Gaussians */
};

static int compare_primitives(const void *first, const void *second) {
    const struct gaussian *a = first, *b = second;
    if (a->atom != b->atom)
        return a->atom < b->atom ? -1 : 1;
    return (a->exponent > b->exponent) - (a->exponent < b->exponent);
}

static void find_gaussians(weft_molecule *molecule) {
    struct arena *scratch = arena_branch(&molecule->arena);
    LIST(struct primitive) primitives = {0};
    LIST_FOR (i, &molecule->shells) {
        const struct shell *shell = &molecule->shells.items[i];
        const weft_shell *given = &shell->given;
        for (uint32_t p = 0; p < given->primitive_count; p++) {
            struct gaussian gaussian = {given->exponents[p], given->atom, given->angular_momentum};
            LIST_PUSH(scratch, &primitives, (struct primitive){gaussian, &shell->gaussians[p]});
        }
    }
    if (primitives.count)
        qsort(primitives.items, primitives.count, sizeof *primitives.items, compare_primitives);
    LIST_FOR (i, &primitives) {
        const struct primitive *primitive = &primitives.items[i];
        if (i == 0 || compare_primitives(primitive - 1, primitive) != 0)
            LIST_PUSH(&molecule->arena, &molecule->gaussians, primitive->gaussian);
        struct gaussian *shared = &LIST_LAST(&molecule->gaussians);
        shared->degree = MAX(shared->degree, primitive->gaussian.degree);
        *primitive->place = molecule->gaussians.count - 1;
    }
    arena_free(scratch);
}

struct making {
    weft_molecule *molecule;
    void (*build)(weft_molecule *molecule, const void *context);
    const void *context;
};

static void make(void *context) {
    const struct making *making = context;
    weft_molecule *molecule = making->molecule;
    molecule->info.title = "";
    making->build(molecule, making->context);
    find_gaussians(molecule);
    molecule->restricted = true;
    for (size_t i = 0; i < molecule->info.orbital_count; i++)
        molecule->restricted &= molecule->info.orbitals[i].spin == WEFT_SPIN_ALPHA;
}

weft_status molecule_make(void (*build)(weft_molecule *molecule, const void *context),
                          const void *context, weft_molecule **out_molecule) {
    weft_molecule *molecule = memory_zeroed(sizeof *molecule);
    if (!molecule)
        return FAIL_MEMORY();
    weft_status status =
        arena_run(&molecule->arena, make, &(struct making){molecule, build, context});
    if (status == WEFT_OK)
        *out_molecule = molecule;
    else
        weft_molecule_release(molecule);
    return status;
}

void weft_molecule_release(weft_molecule *molecule) {
    if (molecule)
        arena_free(&molecule->arena);
    memory_free(molecule);
}

const weft_molecule_info *weft_molecule_get_info(const weft_molecule *molecule) {
    return molecule ? &molecule->info : NULL;
}

void molecule_add_shell(weft_molecule *molecule, weft_shell shell) {
    enum { MOST_MONOMIALS = 1 << 24 };
    struct arena *arena = &molecule->arena;
    if (molecule->monomial_count > MOST_MONOMIALS)
        arena_fail(arena, WEFT_ERROR_UNSUPPORTED, "a basis can have at most %d functions",
                   MOST_MONOMIALS);
    double *weights = ARENA_ARRAY(arena, double, shell.primitive_count);
    uint32_t *gaussians = ARENA_ARRAY(arena, uint32_t, shell.primitive_count);
    LIST_PUSH(arena, &molecule->shells,
              (struct shell){shell, weights, molecule->monomial_count, gaussians});
    molecule->monomial_count += monomial_count(shell.angular_momentum);
}

uint64_t molecule_count_functions(const weft_molecule *molecule, struct components components) {
    uint64_t count = 0;
    LIST_FOR (i, &molecule->shells)
        count += component_count(components, molecule->shells.items[i].given.angular_momentum);
    return count;
}

void column_add(const struct column *column, double scale, double *functions) {
    for (uint32_t i = 0; i < column->count; i++)
        functions[column->entries[i].function] += scale * column->entries[i].value;
}

void functions_to_monomials(const weft_molecule *molecule, const double *functions,
                            double *monomials) {
    LIST_FOR (i, &molecule->shells) {
        unsigned degree = molecule->shells.items[i].given.angular_momentum;
        const struct angular *angular = &molecule->angulars[degree];
        for (unsigned m = 0; m < monomial_count(degree); m++, monomials++) {
            *monomials = 0;
            for (unsigned f = 0; f < angular->count; f++)
                *monomials += angular->factors[f][m] * functions[f];
        }
        functions += angular->count;
    }
}

void monomials_to_functions(const weft_molecule *molecule, const double *monomials,
                            double *functions) {
    LIST_FOR (i, &molecule->shells) {
        unsigned degree = molecule->shells.items[i].given.angular_momentum;
        const struct angular *angular = &molecule->angulars[degree];
        for (unsigned f = 0; f < angular->count; f++, functions++) {
            *functions = 0;
            for (unsigned m = 0; m < monomial_count(degree); m++)
                *functions += angular->factors[f][m] * monomials[m];
        }
        monomials += monomial_count(degree);
    }
}

double orbital_electrons(const weft_molecule *molecule, size_t orbital, weft_spin spin) {
    const weft_orbital *facts = &molecule->info.orbitals[orbital];
    if (!molecule->restricted)
        return facts->spin == spin ? facts->occupation : 0;
    bool open_shell = fabs(facts->occupation - 1) < 1e-6;
    if (open_shell)
        return spin == WEFT_SPIN_ALPHA ? facts->occupation : 0;
    return facts->occupation / 2;
}
