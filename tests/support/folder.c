#include "support/folder.h"

#include "base/cache.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANG_SECONDS = 120 };

int folder_enter(void **state) {
    static struct path folder;
    struct path cache;
    *state = &folder;
    path_format(&folder, "/tmp/weft-test-XXXXXX");
    if (!mkdtemp(folder.text) || !path_format(&cache, "%s/cache", folder.text))
        return -1;
    return chdir(folder.text) | setenv("WEFT_CACHE_DIR", cache.text, 1);
}

int folder_leave(void **state) {
    scratch_remove(*state);
    return chdir("/");
}

size_t folder_count(const char *path) {
    DIR *listing = opendir(path);
    size_t count = 0;
    if (!listing)
        return 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

void file_put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

void assert_file_holds(const char *path, const char *text) {
    struct file_contents contents;
    assert_ok(file_read(path, &contents));
    assert_string_equal(contents.bytes, text);
    file_release(&contents);
}

int child_start(bool (*work)(void *context), void *context) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(HANG_SECONDS);
        _exit(!work(context));
    }
    return child;
}

void assert_child_succeeds(int child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
