/* Working data that goes to a nameless file when it is too large to keep resident. */
#include "base/descriptor.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_IN_MEMORY = 2 << 20 };

/* /var/tmp comes first because /tmp is often held in memory. */
static const char *scratch_folder(void) {
    const char *chosen = process_variable("TMPDIR");
    return chosen ? chosen : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static weft_status fail_scratch(void) {
    const char *cause = strerror(errno);
    return FAIL(WEFT_ERROR_FILE, "cannot write a scratch file in '%s': %s; TMPDIR sets the folder",
                scratch_folder(), cause);
}

static int open_scratch(void) {
    int file = descriptor_open_anonymous(scratch_folder(), 0600);
    struct path path;
    if (file < 0 && path_format(&path, "%s/" FILE_TEMPORARY_PREFIX "XXXXXX", scratch_folder()) &&
        (file = mkostemp(path.text, O_CLOEXEC)) >= 0)
        unlink(path.text);
    return file;
}

weft_status file_scratch(size_t size, struct file_contents *contents) {
    *contents = (struct file_contents){0};
    if (size <= LARGEST_IN_MEMORY) {
        char *bytes = memory_aligned(size);
        if (!bytes)
            return FAIL_MEMORY();
        *contents = (struct file_contents){memset(bytes, 0, size), size};
        return WEFT_OK;
    }
    int file = open_scratch();
    if (file < 0)
        return fail_scratch();
    bool mapped =
        descriptor_reserve(file, size) && descriptor_map(file, size, MAP_SHARED, contents);
    if (!mapped)
        fail_scratch();
    close(file);
    return mapped ? WEFT_OK : file_fail_for_size(size);
}

weft_status file_spool_write(struct file_spool *spool, const void *bytes, size_t size) {
    if (!spool->spilled && size <= LARGEST_IN_MEMORY - spool->size) {
        if (!spool->memory && !(spool->memory = memory_aligned(LARGEST_IN_MEMORY)))
            return FAIL_MEMORY();
        memcpy(spool->memory + spool->size, bytes, size);
        spool->size += size;
        return WEFT_OK;
    }
    if (!spool->spilled) {
        spool->file = open_scratch();
        spool->spilled = spool->file >= 0;
        if (!spool->spilled || !descriptor_write(spool->file, spool->memory, spool->size))
            return fail_scratch();
    }
    spool->size += size;
    return descriptor_write(spool->file, bytes, size) ? WEFT_OK : fail_scratch();
}

static weft_status hand_over(struct file_spool *spool, struct file_contents *contents) {
    if (spool->spilled)
        return descriptor_map(spool->file, spool->size, MAP_PRIVATE, contents) ? WEFT_OK
                                                                               : fail_scratch();
    *contents =
        (struct file_contents){spool->memory ? spool->memory : memory_aligned(0), spool->size};
    spool->memory = NULL;
    return contents->bytes ? WEFT_OK : FAIL_MEMORY();
}

weft_status file_spool_end(struct file_spool *spool, weft_status status,
                           struct file_contents *contents) {
    *contents = (struct file_contents){0};
    if (status == WEFT_OK)
        status = hand_over(spool, contents);
    if (spool->spilled)
        close(spool->file);
    memory_free(spool->memory);
    *spool = (struct file_spool){0};
    return status;
}
