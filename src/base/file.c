#include "base/file.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALLEST_MAPPED = 256 << 10,
    LARGEST_TRANSFER = 1 << 30, /* some systems refuse a larger read or write */
    MOST_LINKS = 40
};

static weft_status fail_to(const char *verb, const char *path, int error) {
    return FAIL(WEFT_ERROR_FILE, "cannot %s '%s': %s", verb, path, strerror(error));
}

static bool grow(struct file_contents *contents, size_t capacity) {
    char *larger = memory_aligned(capacity);
    if (!larger)
        return false;
    if (contents->size)
        memcpy(larger, contents->bytes, contents->size);
    memory_free(contents->bytes);
    contents->bytes = larger;
    return true;
}

static weft_status read_to_end(int file, const char *path, size_t expected,
                               struct file_contents *contents) {
    for (size_t capacity = 0;;) {
        if (contents->size == capacity) {
            capacity = MAX(2 * capacity, MAX(expected + 1, 4096));
            if (!grow(contents, capacity))
                return FAIL(WEFT_ERROR_MEMORY, "cannot read '%s': out of host memory", path);
        }
        size_t room = MIN(capacity - contents->size, LARGEST_TRANSFER);
        ssize_t got = read(file, contents->bytes + contents->size, room);
        if (got == 0)
            break;
        if (got > 0)
            contents->size += (size_t)got;
        else if (errno != EINTR)
            return fail_to("read", path, errno);
    }
    contents->bytes[contents->size] = '\0';
    return WEFT_OK;
}

static bool map(int file, size_t size, struct file_contents *contents) {
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
    if (bytes != MAP_FAILED)
        *contents = (struct file_contents){bytes, size, .mapped = true};
    return contents->mapped;
}

static weft_status load(const char *path, bool may_map, struct file_contents *contents) {
    *contents = (struct file_contents){0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file < 0)
        return fail_to("read", path, errno);
    struct stat facts;
    size_t size = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
    bool mapped = may_map && size >= SMALLEST_MAPPED && map(file, size, contents);
    weft_status status = mapped ? WEFT_OK : read_to_end(file, path, size, contents);
    close(file);
    if (status != WEFT_OK)
        file_release(contents);
    return status;
}

weft_status file_read(const char *path, struct file_contents *contents) {
    return load(path, false, contents);
}

weft_status file_map(const char *path, struct file_contents *contents) {
    return load(path, true, contents);
}

void file_release(struct file_contents *contents) {
    if (contents->mapped)
        munmap(contents->bytes, contents->size);
    else
        memory_free(contents->bytes);
    *contents = (struct file_contents){0};
}

struct file_writer {
    int file;       /* -1 once finished */
    int error;      /* errno of the first failure */
    bool anonymous; /* has no name yet, so that a process that is killed leaves nothing behind */
    bool named;     /* `temporary` exists */
    struct path given, destination, temporary;
};

/* The descriptor that a path such as /dev/stdout stands for, or -1. Opening it anew would lose the
 * position and the append mode that a shell gave it. */
static int descriptor_named(const char *path) {
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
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

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static bool follow_links(struct path *path) {
    for (int i = 0; i < MOST_LINKS; i++) {
        char target[PATH_SIZE];
        ssize_t length = readlink(path->text, target, sizeof target);
        if (length <= 0 || descriptor_named(path->text) >= 0)
            return true;
        path_to_parent(path);
        if (!(target[0] == '/' ? path_format(path, "%.*s", (int)length, target)
                               : path_format(path, "%s/%.*s", path->text, (int)length, target)))
            return false;
    }
    errno = ELOOP;
    return false;
}

static uint64_t unique_number(void) {
    static atomic_uint counter;
    uint64_t nanoseconds = (uint64_t)(clock_seconds() * 1e9);
    return hash_mix(hash_mix(hash_mix(0, (uint64_t)getpid()), counter++), nanoseconds);
}

static int open_anonymous(const char *folder, mode_t mode) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#else
    (void)folder, (void)mode;
#endif
    return -1;
}

/* This and the other steps of a writer return false with errno set. */
static bool open_temporary(struct file_writer *writer, mode_t mode) {
    struct path folder = writer->destination;
    path_to_parent(&folder);
    if (!path_format(&writer->temporary, "%s/" FILE_TEMPORARY_PREFIX "%016" PRIx64, folder.text,
                     unique_number()))
        return false;
    writer->file = open_anonymous(folder.text, mode);
    writer->anonymous = writer->file >= 0;
    if (!writer->anonymous) {
        writer->file = open(writer->temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        writer->named = writer->file >= 0;
    }
    return writer->file >= 0;
}

static bool open_private(struct file_writer *writer) {
    return open_temporary(writer, 0600);
}

static bool open_ordinary(struct file_writer *writer) {
    if (!follow_links(&writer->destination))
        return false;
    const char *path = writer->destination.text;
    int descriptor = descriptor_named(path);
    struct stat old;
    if (descriptor < 0 && stat(path, &old) != 0)
        return errno == ENOENT && *path && open_temporary(writer, 0666);
    if (descriptor >= 0 || !S_ISREG(old.st_mode)) {
        writer->file = descriptor >= 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return writer->file >= 0;
    }
    if (access(path, W_OK) != 0 || !open_temporary(writer, old.st_mode & 0600))
        return false;
    /* The old group's rights are not handed to another group. */
    bool same_group = fchown(writer->file, old.st_uid, old.st_gid) == 0 ||
                      fchown(writer->file, (uid_t)-1, old.st_gid) == 0;
    fchmod(writer->file, old.st_mode & (same_group ? 0777 : 0707));
    return true;
}

static weft_status create_writer(const char *path, bool (*open_file)(struct file_writer *),
                                 struct file_writer **out_writer) {
    struct file_writer *writer = *out_writer = memory_zeroed(sizeof *writer);
    if (!writer)
        return FAIL_MEMORY();
    writer->file = -1;
    if (path_format(&writer->given, "%s", path)) {
        writer->destination = writer->given;
        if (open_file(writer))
            return WEFT_OK;
    }
    int error = errno;
    file_writer_release(writer);
    *out_writer = NULL;
    return fail_to("write", path, error);
}

weft_status file_writer_open(const char *path, struct file_writer **out_writer) {
    return create_writer(path, open_ordinary, out_writer);
}

/* The writer's status after one more step. */
static weft_status after(struct file_writer *writer, bool succeeded) {
    if (!succeeded && !writer->error)
        writer->error = errno;
    return writer->error ? fail_to("write", writer->given.text, writer->error) : WEFT_OK;
}

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, MIN(size, LARGEST_TRANSFER));
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        }
    }
    return true;
}

weft_status file_writer_write(struct file_writer *writer, const void *bytes, size_t size) {
    return after(writer, write_all(writer->file, bytes, size));
}

static bool give_name(struct file_writer *writer) {
    struct path self;
    path_format(&self, "/proc/self/fd/%d", writer->file);
    writer->named =
        linkat(AT_FDCWD, self.text, AT_FDCWD, writer->temporary.text, AT_SYMLINK_FOLLOW) == 0;
    return writer->named;
}

weft_status file_writer_finish(struct file_writer *writer) {
    int file = writer->file;
    TRY(after(writer, file < 0 || !writer->anonymous || give_name(writer)));
    writer->file = -1;
    return after(writer, file < 0 || close(file) == 0);
}

weft_status file_writer_commit(struct file_writer *writer) {
    TRY(file_writer_finish(writer));
    TRY(after(writer,
              !writer->named || rename(writer->temporary.text, writer->destination.text) == 0));
    writer->named = false;
    return WEFT_OK;
}

void file_writer_release(struct file_writer *writer) {
    if (!writer)
        return;
    if (writer->file >= 0)
        close(writer->file);
    if (writer->named)
        unlink(writer->temporary.text);
    memory_free(writer);
}

static weft_status write_whole(const char *path, bool (*open_file)(struct file_writer *),
                               const void *bytes, size_t size) {
    struct file_writer *writer;
    TRY(create_writer(path, open_file, &writer));
    weft_status status = file_writer_write(writer, bytes, size);
    if (status == WEFT_OK)
        status = file_writer_commit(writer);
    file_writer_release(writer);
    return status;
}

weft_status file_write(const char *path, const void *bytes, size_t size) {
    return write_whole(path, open_ordinary, bytes, size);
}

weft_status file_write_private(const char *path, const void *bytes, size_t size) {
    return write_whole(path, open_private, bytes, size);
}
