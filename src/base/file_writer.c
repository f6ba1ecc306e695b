/* Files that appear whole or not at all. */
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

struct file_writer {
    int file;       /* -1 once finished */
    int error;      /* errno of the first failure */
    bool anonymous; /* has no name yet, so that a process that is killed leaves nothing behind */
    bool named;     /* `temporary` exists */
    struct file_contents image; /* from file_writer_map() */
    bool image_is_file;         /* or else it is copied there at the end */
    struct path given, destination, temporary;
};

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

/* This and the other steps of a writer return false with errno set. */
static bool open_temporary(struct file_writer *writer, mode_t mode) {
    struct path folder = writer->destination;
    path_to_parent(&folder);
    if (!path_format(&writer->temporary, "%s/" FILE_TEMPORARY_PREFIX "%016" PRIx64, folder.text,
                     unique_number()))
        return false;
    writer->file = descriptor_open_anonymous(folder.text, mode);
    writer->anonymous = writer->file >= 0;
    if (!writer->anonymous) {
        writer->file = open(writer->temporary.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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
    file_fail("write", path, error);
    return WEFT_ERROR_FILE; /* spelt out, for analysers */
}

weft_status file_writer_open(const char *path, struct file_writer **out_writer) {
    return create_writer(path, open_ordinary, out_writer);
}

/* The writer's status after one more step. */
static weft_status after(struct file_writer *writer, bool succeeded) {
    if (!succeeded && !writer->error)
        writer->error = errno;
    return writer->error ? file_fail("write", writer->given.text, writer->error) : WEFT_OK;
}

weft_status file_writer_write(struct file_writer *writer, const void *bytes, size_t size) {
    return after(writer, descriptor_write(writer->file, bytes, size));
}

weft_status file_writer_map(struct file_writer *writer, size_t size,
                            struct file_contents *out_contents) {
    if (size >= SMALLEST_MAPPED && (writer->anonymous || writer->named)) {
        if (after(writer, descriptor_reserve(writer->file, size)) != WEFT_OK)
            return file_fail_for_size(size);
        writer->image_is_file = descriptor_map(writer->file, size, MAP_SHARED, &writer->image);
    }
    if (!writer->image_is_file)
        TRY(file_scratch(size, &writer->image));
    *out_contents = writer->image;
    return WEFT_OK;
}

static bool store_image(struct file_writer *writer) {
    enum { STEP = 16 << 20 };
    struct file_contents *image = &writer->image;
    for (size_t at = 0; at < image->size && !writer->image_is_file; at += STEP) {
        size_t size = MIN(image->size - at, STEP);
        if (!descriptor_write(writer->file, image->bytes + at, size))
            return false;
        if (image->mapped)
            file_drop_behind(image->bytes, at, at + size);
    }
    file_release(image);
    return true;
}

/* NULL for what is written to directly. */
static const char *find_place(const struct file_writer *writer, struct stat *out_folder) {
    struct path folder = writer->destination;
    path_to_parent(&folder);
    if ((!writer->anonymous && !writer->named) || stat(folder.text, out_folder) != 0)
        return NULL;
    const char *slash = strrchr(writer->destination.text, '/');
    return slash ? slash + 1 : writer->destination.text;
}

bool file_writers_collide(const struct file_writer *a, const struct file_writer *b) {
    struct stat a_folder, b_folder;
    const char *a_name = find_place(a, &a_folder), *b_name = find_place(b, &b_folder);
    return a_name && b_name && a_folder.st_dev == b_folder.st_dev &&
           a_folder.st_ino == b_folder.st_ino && !strcmp(a_name, b_name);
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
    TRY(after(writer, store_image(writer)));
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
    file_release(&writer->image);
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
