/* What every backend needs to describe its devices. */
#include "backend/backend.h"
#include "base/text.h"

#include <stdio.h>

void survey_add_missing(struct backend_survey *survey, const char *name) {
    weft_missing_backend missing = {name, arena_format(survey->arena, "%s", weft_last_error())};
    LIST_PUSH(survey->arena, &survey->missing, missing);
}

struct uuid_text uuid_format(const void *bytes) {
    struct uuid_text text;
    for (size_t i = 0; i < sizeof text.string / 2; i++)
        snprintf(text.string + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    return text;
}
