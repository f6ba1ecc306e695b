/* What 'weft orbital' is asked for: which fields of a molecule, and on which grid. */
#ifndef WEFT_CLI_ORBITAL_REQUEST_H
#define WEFT_CLI_ORBITAL_REQUEST_H

#include "arguments.h"

struct orbital_request {
    const struct arguments *arguments;
    weft_spin spin;
    weft_orbital_options field;
    weft_lattice_options grid; /* its level is that of the lobes */
    const double *origin;      /* or NULL */
    weft_molecule *molecule;
    const weft_molecule_info *info;
};

/* Fails on wrong usage, and reads no file. */
struct orbital_request read_orbital_request(const struct arguments *arguments);

/* These say on standard error what they found. */
void open_molecule(struct orbital_request *request);
void choose_fields(struct orbital_request *request);
weft_lattice choose_lattice(const struct orbital_request *request);

/* Lowers the level of an orbital that is spread so thin that its picture would show only specks. */
weft_status choose_picture_level(struct orbital_request *request, const weft_job_options *job);

static inline size_t count_fields(const struct orbital_request *request) {
    return request->field.orbital_count ? request->field.orbital_count : 1;
}

/* One line about the field at `index`. */
const char *describe_field(const struct orbital_request *request, size_t index);

#endif
