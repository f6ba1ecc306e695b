/* A lattice round a molecule, wide enough for its lobes to close. */
#include "base/error.h"
#include "base/memory.h"
#include "science/orbital/expansion.h"

#include <math.h>
#include <string.h>

static const double default_spacing = 0.2, default_padding = 4, ticks_per_bohr = 1e6;

struct fitting {
    struct expansion expansion;
    double *sums; /* one for each orbital */
};

/* What the field cannot exceed on the plane at `place` along an axis, which is past all atoms. */
static double bound_on_face(const struct fitting *fitting, unsigned axis, double place) {
    const struct expansion *e = &fitting->expansion;
    memset(fitting->sums, 0, e->orbitals.count * sizeof *fitting->sums);
    LIST_FOR (t, &e->terms) {
        const struct term *term = &e->terms.items[t];
        double distance = fabs(place - e->molecule->info.atoms[term->gaussian.atom].position[axis]);
        if (distance >= term->reach)
            continue;
        double peaks[MAX_DEGREE + 1], bounds[MAX_DEGREE + 1];
        for (unsigned n = 0; n <= term->gaussian.degree; n++) {
            double u = fmax(distance * sqrt(term->gaussian.exponent), sqrt(n / 2.0));
            peaks[n] = pow(u, n) * exp(-u * u);
        }
        LIST_FOR (i, &e->orbitals) {
            term_bounds(e, term, i, bounds);
            for (unsigned n = 0; n <= term->gaussian.degree; n++)
                fitting->sums[i] += bounds[n] * peaks[n];
        }
    }
    double bound = 0;
    LIST_FOR (i, &e->orbitals) {
        double sum = fitting->sums[i];
        bound = e->is_density ? bound + fabs(e->weights.items[i]) * sum * sum : fmax(bound, sum);
    }
    return bound;
}

/* It ends, because every term's reach is finite. */
static double half_width(const struct fitting *fitting, const weft_lattice_options *options,
                         const struct box *box, unsigned axis) {
    double padding = options->padding, middle = box->middle[axis];
    for (;;) {
        double half = box->size[axis] / 2 + padding;
        if (options->level == 0 || (bound_on_face(fitting, axis, middle - half) < options->level &&
                                    bound_on_face(fitting, axis, middle + half) < options->level))
            return half;
        padding += fmax(0.25, padding / 16);
    }
}

static weft_status fit(const struct fitting *fitting, const weft_lattice_options *options,
                       weft_lattice *lattice) {
    struct box box = molecule_box(fitting->expansion.molecule);
    *lattice = (weft_lattice){0};
    for (unsigned axis = 0; axis < 3; axis++) {
        double width = 2 * half_width(fitting, options, &box, axis) * ticks_per_bohr;
        double gaps = (double)options->count - 1;
        double step =
            options->count ? ceil(width / gaps) : round(options->spacing * ticks_per_bohr);
        if (!options->count)
            gaps = ceil(width / step);
        if (!(gaps < 0x1p53))
            return FAIL(WEFT_ERROR_ARGUMENT, "the lattice would have too many points");
        lattice->counts[axis] = (uint64_t)gaps + 1;
        lattice->steps[axis][axis] = step / ticks_per_bohr;
        lattice->origin[axis] =
            round(box.middle[axis] * ticks_per_bohr - step * gaps / 2) / ticks_per_bohr;
    }
    return WEFT_OK;
}

static weft_status settle_options(weft_lattice_options *options) {
    if (options->count && options->spacing != 0)
        return FAIL(WEFT_ERROR_ARGUMENT, "a lattice takes a count or a spacing, and not both");
    if (options->count == 1)
        return FAIL(WEFT_ERROR_ARGUMENT, "a lattice round a molecule needs 2 points on an axis");
    if (options->spacing == 0)
        options->spacing = default_spacing;
    if (options->padding == 0)
        options->padding = default_padding;
    if (!(options->spacing >= 1 / ticks_per_bohr && options->spacing <= LARGEST_NUMBER))
        return FAIL(WEFT_ERROR_ARGUMENT, "the spacing must be a millionth of a bohr or more");
    if (!(options->padding > 0 && options->padding <= LARGEST_NUMBER) || !(options->level >= 0))
        return FAIL(WEFT_ERROR_ARGUMENT, "the padding and the level must be numbers from 0 up");
    return WEFT_OK;
}

weft_status weft_orbital_fit_lattice(const weft_molecule *molecule,
                                     const weft_orbital_options *options,
                                     const weft_lattice_options *lattice_options,
                                     weft_lattice *out_lattice) {
    REQUIRE(molecule);
    REQUIRE(out_lattice);
    weft_lattice_options own;
    TRY(options_read(&own, sizeof own, lattice_options));
    TRY(settle_options(&own));
    struct fitting fitting = {.expansion.molecule = molecule};
    if (own.level == 0)
        return fit(&fitting, &own, out_lattice);
    weft_status status = expansion_init(&fitting.expansion, molecule, options, WEFT_DTYPE_NONE);
    if (status == WEFT_OK) {
        fitting.sums = memory_alloc((fitting.expansion.orbitals.count + 1) * sizeof(double));
        status = fitting.sums ? fit(&fitting, &own, out_lattice) : FAIL_MEMORY();
    }
    memory_free(fitting.sums);
    expansion_free(&fitting.expansion);
    return status;
}
