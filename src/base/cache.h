/* Compiled code, kept on disk between runs.
 *
 * The folder is $WEFT_CACHE_DIR, else weft under $XDG_CACHE_HOME or ~/.cache. It is used only if it
 * belongs to this user and nobody else can write to it. Any number of threads and processes may
 * share it. A cache that is corrupt, full, read-only or unsafe only ever misses. */
#ifndef WEFT_BASE_CACHE_H
#define WEFT_BASE_CACHE_H

#include "base/file.h"
#include "base/path.h"

/* Past either bound, the entries that were used longest ago are removed. */
enum { CACHE_MAX_BYTES = 256 << 20, CACHE_MAX_ENTRIES = 2048 };

struct cache_entry {
    struct file_contents file; /* starts with the payload; give it to file_release() */
    size_t size;               /* of the payload */
    /* The file, for library_open(). It is named by its contents, so the loader never takes it for
     * another entry. It may have been evicted since, which the caller takes as a miss. */
    struct path path;
};

/* The key holds all that decides the payload, except weft's version, which the cache adds. On a
 * miss there is nothing to release. */
bool cache_find(const void *key, size_t key_size, struct cache_entry *entry);

/* Returns whether the entry was kept. */
bool cache_store(const void *key, size_t key_size, const void *payload, size_t payload_size);

/* Makes a new, private folder for a compiler's files: in the cache's, where code may be loaded from
 * even if /tmp forbids that, or else under $TMPDIR or /tmp. */
weft_status scratch_create(struct path *folder);

/* Removes it with all that it holds. */
void scratch_remove(const struct path *folder);

#endif
