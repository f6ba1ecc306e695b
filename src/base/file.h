/* Reading whole files, and writing files that appear whole or not at all. A failure is
 * WEFT_ERROR_FILE, with a message that names the file and the cause. */
#ifndef WEFT_BASE_FILE_H
#define WEFT_BASE_FILE_H

#include "base/common.h"

/* The bytes are aligned to a cache line. Changing them does not change the file. */
struct file_contents {
    char *bytes;
    size_t size;
    bool mapped;
};

/* Reads a file, pipe or terminal to its end. A NUL follows the bytes. */
weft_status file_read(const char *path, struct file_contents *contents);

/* Maps a large regular file, and reads anything else. No NUL follows the bytes. */
weft_status file_map(const char *path, struct file_contents *contents);

/* Accepts all zero, which is what a failure leaves. */
void file_release(struct file_contents *contents);

/* Writes to a temporary file in the destination's folder, and renames it on commit. A file that is
 * replaced keeps its mode, and a symbolic link is followed. What cannot be replaced, such as
 * /dev/stdout or a FIFO, is written to directly. To publish several files together, finish them
 * all before committing any. */
struct file_writer;

weft_status file_writer_open(const char *path, struct file_writer **out_writer);

/* Not buffered, so write in large pieces. */
weft_status file_writer_write(struct file_writer *writer, const void *bytes, size_t size);

/* Ends the writing, and meets every failure but that of the rename itself. */
weft_status file_writer_finish(struct file_writer *writer);

/* Puts the file in its place, finishing it if need be. Refuses after any failure of the writer. */
weft_status file_writer_commit(struct file_writer *writer);

/* Discards the file unless it was committed. Accepts NULL. */
void file_writer_release(struct file_writer *writer);

/* All of a writer's steps at once. */
weft_status file_write(const char *path, const void *bytes, size_t size);

/* The same for a file that only this user may use. It replaces whatever has that name. */
weft_status file_write_private(const char *path, const void *bytes, size_t size);

/* How the name of a writer's temporary file starts. */
#define FILE_TEMPORARY_PREFIX ".weft-"

#endif
