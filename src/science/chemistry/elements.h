/* The chemical elements by their symbols. */
#ifndef WEFT_CHEMISTRY_ELEMENTS_H
#define WEFT_CHEMISTRY_ELEMENTS_H

#include "science/chemistry/scanner.h"

enum { LAST_ELEMENT = 118 };

/* The atomic number of the symbol that a label such as "Fe2" or "CL" starts with, or 0. */
uint32_t element_of_label(struct slice label);

#endif
