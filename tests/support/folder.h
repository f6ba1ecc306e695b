/* Tests that work with files and child processes. */
#ifndef WEFT_TESTS_FOLDER_H
#define WEFT_TESTS_FOLDER_H

#include "support/test.h"

/* A test that runs in an empty folder of its own, with the disk cache in "cache" there. */
#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, folder_enter, folder_leave)

int folder_enter(void **state);
int folder_leave(void **state);

/* How many names a folder holds, hidden ones included. */
size_t folder_count(const char *path);

void file_put(const char *path, const char *text);
void assert_file_holds(const char *path, const char *text);

/* Runs `work` in a forked child, which is ended if it hangs. It must not use cmocka's assertions.
 */
int child_start(bool (*work)(void *context), void *context);

/* Waits for the child, and asserts that its work returned true. */
void assert_child_succeeds(int child);

#endif
