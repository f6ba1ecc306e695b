#include "base/growing_file.h"

#include "base/error.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

static int open_to_write(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
}

weft_status growing_file_open(struct growing_file *file, const char *path) {
    struct path own;
    int descriptor = open_to_write(path);
    if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(descriptor);
        if (!path_format(&own, "%s.%ld", path, (long)getpid()))
            return FAIL(WEFT_ERROR_FILE, "the path is too long: %s", path);
        descriptor = open_to_write(path = own.text);
    }
    if (descriptor >= 0 && ftruncate(descriptor, 0) == 0) {
        *file = (struct growing_file){descriptor};
        return WEFT_OK;
    }
    error_set("cannot write %s: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return WEFT_ERROR_FILE;
}

static bool write_at_end(const struct growing_file *file, const char *text, const char *ending) {
    const struct iovec parts[] = {{(char *)text, strlen(text)}, {(char *)ending, strlen(ending)}};
    return pwritev(file->descriptor, parts, 2, (off_t)file->size) ==
           (ssize_t)(parts[0].iov_len + parts[1].iov_len);
}

void growing_file_add(struct growing_file *file, const char *text, const char *ending) {
    if (write_at_end(file, text, ending))
        file->size += strlen(text);
    else if (ftruncate(file->descriptor, (off_t)file->size) == 0)
        write_at_end(file, "", ending);
}
