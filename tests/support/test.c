#include "support/test.h"

#include "base/hash.h"

#include <string.h>

void check_contains(const char *text, const char *fragment, const char *file, int line) {
    if (!text || !strstr(text, fragment)) {
        print_error("\"%s\" is not in:\n%s\n", fragment, text ? text : "(null)");
        _fail(file, line);
    }
}

void check_status(weft_status got, weft_status wanted, const char *fragment, const char *file,
                  int line) {
    if (got != wanted) {
        print_error("status %d, expected %d: %s\n", got, wanted, got ? weft_last_error() : "");
        _fail(file, line);
    }
    check_contains(weft_last_error(), fragment, file, line);
}

void test_report_skip(const char *what, const char *reason) {
    print_message("SKIPPED %s: %s\n", what, reason);
}

uint64_t test_random(uint64_t *state) {
    *state += 0x632be59bd9b4e019u;
    return hash_mix(hash_mix(*state, 0), 0);
}
