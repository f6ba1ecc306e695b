/* File names, and finding files by them. */
#ifndef WEFT_BASE_PATH_H
#define WEFT_BASE_PATH_H

#include "base/common.h"

enum { PATH_SIZE = 4096 };

struct path {
    char text[PATH_SIZE];
};

/* Returns false, with errno set, if it does not fit. The arguments may include path->text. */
bool path_format(struct path *path, const char *format, ...) PRINTF_LIKE(2, 3);

/* Cuts off the last component, leaving "." or "/" at the least. */
void path_to_parent(struct path *path);

/* Makes it absolute, with no links. Returns false if there is no such file. */
bool path_resolve(struct path *path);

/* Finds a program as a shell would: on $PATH, unless its name has a slash. */
bool path_find_program(const char *name, struct path *path);

/* Calls `accept` for each file under `folder` that matches a shell pattern, the last in
 * alphabetical order first, until it returns true. Returns whether it did. */
bool path_search(const char *folder, const char *pattern,
                 bool (*accept)(const char *path, void *context), void *context);

/* A number that changes when the file is replaced or modified, or 0 if there is no such file. */
uint64_t path_stamp(const char *path);

#endif
