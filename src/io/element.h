/* Writing elements as text. */
#ifndef WEFT_IO_ELEMENT_H
#define WEFT_IO_ELEMENT_H

#include "base/number.h"

/* Needs NUMBER_ROOM bytes, and returns the end of what it wrote. The element has any alignment. */
char *element_write(char *to, weft_dtype dtype, const void *element, bool swapped,
                    struct number_style style);

#endif
