/* cmocka, and assertions on weft's statuses. */
#ifndef WEFT_TESTS_TEST_H
#define WEFT_TESTS_TEST_H

#include "weft/weft.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define assert_ok(call) check_status(call, WEFT_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message contains `fragment`. */
#define assert_fails(call, status, fragment)                                                       \
    check_status(call, status, fragment, __FILE__, __LINE__)

#define assert_contains(text, fragment) check_contains(text, fragment, __FILE__, __LINE__)

/* For holding declarations against a vendor's header. */
#define QUOTED(name) #name
#define EXPANDED(name) QUOTED(name)
#define assert_same_type(a, b) assert_true(__builtin_types_compatible_p(__typeof__(a), b))
#define assert_same_place(ours, member, theirs, their_member)                                      \
    assert_int_equal(offsetof(ours, member), offsetof(theirs, their_member))

void check_status(weft_status got, weft_status wanted, const char *fragment, const char *file,
                  int line);
void check_contains(const char *text, const char *fragment, const char *file, int line);

/* Leaves a test that cannot run on this machine, and says why. */
#define skip_because(reason)                                                                       \
    do {                                                                                           \
        test_report_skip(__func__, reason);                                                        \
        skip();                                                                                    \
    } while (0)

/* Prints a line that `make test` repeats in its summary. */
void test_report_skip(const char *what, const char *reason);

/* A seeded generator: the same numbers on every machine. */
uint64_t test_random(uint64_t *state);

#endif
