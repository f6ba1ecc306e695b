#include "base/descriptor.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { LARGEST_TRANSFER = 1 << 30 }; /* some systems refuse a larger read or write */

weft_status file_fail(const char *verb, const char *path, int error) {
    if (!strcmp(path, "/dev/stdout"))
        return FAIL(WEFT_ERROR_FILE, "cannot %s standard output: %s", verb, strerror(error));
    return FAIL(WEFT_ERROR_FILE, "cannot %s '%s': %s", verb, path, strerror(error));
}

weft_status file_fail_for_size(size_t size) {
    return FAIL(WEFT_ERROR_FILE, "%s (the file needs %zu MiB)", weft_last_error(),
                (size_t)divide_up(size, 1 << 20));
}

int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (!strcmp(path, "/dev/stdin"))
        return STDIN_FILENO;
    if (!strcmp(path, "/dev/stdout"))
        return STDOUT_FILENO;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        char *end;
        long number = strtol(path + length, &end, 10);
        if (end > path + length && !*end && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

int descriptor_open_anonymous(const char *folder, mode_t mode) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
#else
    (void)folder, (void)mode;
#endif
    return -1;
}

/* After a read or write has failed. A parent may have handed down a pipe that does not block. */
static bool may_try_again(int file, short event) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){file, event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

ssize_t descriptor_read(int file, void *bytes, size_t size) {
    for (;;) {
        ssize_t got = read(file, bytes, MIN(size, LARGEST_TRANSFER));
        if (got >= 0 || !may_try_again(file, POLLIN))
            return got;
    }
}

bool descriptor_write(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, MIN(size, LARGEST_TRANSFER));
        if (written < 0 && !may_try_again(file, POLLOUT))
            return false;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return true;
}

/* Asking for too much would fill the disk for everyone before it failed. */
static bool surely_too_large(int file, size_t size) {
    struct statvfs disk;
    return fstatvfs(file, &disk) == 0 && disk.f_blocks && disk.f_frsize &&
           size / disk.f_frsize > disk.f_bfree;
}

static bool write_zeros(int file, size_t size) {
    static char zeros[1 << 16];
    for (size_t at = 0; at < size; at += sizeof zeros)
        if (!descriptor_write(file, zeros, MIN(size - at, sizeof zeros)))
            return false;
    return lseek(file, 0, SEEK_SET) == 0;
}

bool descriptor_reserve(int file, size_t size) {
    if (surely_too_large(file, size)) {
        errno = ENOSPC;
        return false;
    }
#ifdef __linux__
    do {
        if (fallocate(file, 0, 0, (off_t)size) == 0)
            return true;
    } while (errno == EINTR);
    if (errno != EOPNOTSUPP && errno != ENOSYS)
        return false;
#endif
    return write_zeros(file, size);
}

bool descriptor_map(int file, size_t size, int sharing, struct file_contents *contents) {
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE, file, 0);
    if (bytes != MAP_FAILED)
        *contents = (struct file_contents){bytes, size, .mapped = true};
    return bytes != MAP_FAILED;
}
