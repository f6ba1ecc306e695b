#include "science/chemistry/elements.h"

/* Two characters for each. */
static const char symbols[] = "h he"
                              "libeb c n o f ne"
                              "namgalsip s clar"
                              "k casctiv crmnfeconicuzngageassebrkr"
                              "rbsry zrnbmotcrurhpdagcdinsnsbtei xe"
                              "csbalaceprndpmsmeugdtbdyhoertmybluhftaw reosirptauhgtlpbbipoatrn"
                              "frraacthpau nppuamcmbkcfesfmmdnolrrfdbsgbhhsmtdsrgcnnhflmclvtsog";
_Static_assert(sizeof symbols == 2 * LAST_ELEMENT + 1, "a symbol is missing");

uint32_t element_of_label(struct slice label) {
    char symbol[] = "  ";
    for (unsigned i = 0; label.start + i < label.end && is_letter(label.start[i]); i++) {
        if (i == 2)
            return 0;
        symbol[i] = to_lower(label.start[i]);
    }
    for (size_t i = 0; i < LAST_ELEMENT; i++)
        if (symbols[2 * i] == symbol[0] && symbols[2 * i + 1] == symbol[1])
            return (uint32_t)i + 1;
    return 0;
}
