/* A text file that grows in front of its ending, so that it is whole whenever the process stops. */
#ifndef WEFT_BASE_GROWING_FILE_H
#define WEFT_BASE_GROWING_FILE_H

#include "base/common.h"

/* It stays open for as long as the process lives. */
struct growing_file {
    int descriptor;
    uint64_t size; /* without the ending */
};

/* Empties the file. If another process is writing it, takes PATH.PID instead. */
weft_status growing_file_open(struct growing_file *file, const char *path);

/* Adds all of `text` or, on a full disk, none of it. */
void growing_file_add(struct growing_file *file, const char *text, const char *ending);

#endif
