#include "base/path.h"

#include "base/hash.h"
#include "base/process.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_format(struct path *path, const char *format, ...) {
    char text[PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_SIZE) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path->text, text, (size_t)length + 1);
    return true;
}

void path_to_parent(struct path *path) {
    char *slash = strrchr(path->text, '/');
    if (slash)
        slash[slash == path->text] = '\0';
    else
        path_format(path, ".");
}

bool path_resolve(struct path *path) {
    char resolved[PATH_MAX];
    return realpath(path->text, resolved) && path_format(path, "%s", resolved);
}

static bool is_program(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool path_find_program(const char *name, struct path *path) {
    if (strchr(name, '/'))
        return path_format(path, "%s", name) && is_program(path->text);
    const char *folders = process_variable("PATH");
    for (const char *at = folders ? folders : "/usr/bin:/bin"; *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        if (length && path_format(path, "%.*s/%s", length, at, name) && is_program(path->text))
            return true;
        at += length;
    }
    return false;
}

bool path_search(const char *folder, const char *pattern,
                 bool (*accept)(const char *path, void *context), void *context) {
    struct path whole = {""};
    for (size_t at = 0; *folder && at + 2 < PATH_SIZE; folder++) {
        if (strchr("*?[\\", *folder))
            whole.text[at++] = '\\';
        whole.text[at++] = *folder;
    }
    if (!path_format(&whole, "%s/%s", whole.text, pattern))
        return false;
    glob_t matches = {0};
    bool accepted = false;
    if (glob(whole.text, 0, NULL, &matches) == 0)
        for (size_t i = matches.gl_pathc; i > 0 && !accepted; i--)
            accepted = accept(matches.gl_pathv[i - 1], context);
    globfree(&matches);
    return accepted;
}

uint64_t path_stamp(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    uint64_t facts[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_mtime};
    return hash_bytes(facts, sizeof facts) | 1;
}
