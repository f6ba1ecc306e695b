/* What the readers and writers of files share. A failure leaves its cause in errno. */
#ifndef WEFT_BASE_DESCRIPTOR_H
#define WEFT_BASE_DESCRIPTOR_H

#include "base/file.h"

#include <sys/types.h>

/* Below this size, reading or writing a file is quicker than mapping it. */
enum { SMALLEST_MAPPED = 256 << 10 };

/* Records "cannot VERB 'PATH': CAUSE". */
weft_status file_fail(const char *verb, const char *path, int error);

/* Adds to that message the size of the file for which no room could be reserved. */
weft_status file_fail_for_size(size_t size);

/* The descriptor that a path such as /dev/stdout stands for, or -1. Opening it anew would lose the
 * position and the append mode that a shell gave it. */
int descriptor_named(const char *path);

/* A new file with no name in `folder`, or -1, also where the system has no such files. */
int descriptor_open_anonymous(const char *folder, mode_t mode);

/* As read(), but goes on after a signal. */
ssize_t descriptor_read(int file, void *bytes, size_t size);

bool descriptor_write(int file, const char *bytes, size_t size);

/* Takes room on the disk for the `size` bytes of an empty file, so that no store into its mapping
 * can fail for want of it. */
bool descriptor_reserve(int file, size_t size);

/* `sharing` is MAP_SHARED or MAP_PRIVATE. */
bool descriptor_map(int file, size_t size, int sharing, struct file_contents *contents);

#endif
