/* What the numbers of a basis mean to the programs that write them. */
#ifndef WEFT_CHEMISTRY_CONVENTIONS_H
#define WEFT_CHEMISTRY_CONVENTIONS_H

#include "science/chemistry/overlap.h"

struct convention;

/* Fails with the names that there are. */
weft_status convention_find(const char *name, const struct convention **out_convention);

extern const struct convention *const standard_convention;

/* Each sets the shells' weights, the angular parts, and the facts in the molecule's info that
 * follow from those. They run in its arena. The second takes the convention that fits best. */
struct misfit convention_apply(weft_molecule *molecule, struct components components,
                               const struct convention *convention);
struct misfit convention_detect(weft_molecule *molecule, struct components components);

#endif
