#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "support/folder.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGE = 1 << 20 };
static char large[LARGE];

static unsigned mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts.st_mode;
}

static bool write_large(void *path) {
    return file_write(path, large, LARGE) == WEFT_OK;
}

static void assert_is_large(struct file_contents *contents) {
    assert_int_equal(contents->size, LARGE);
    assert_int_equal((uintptr_t)contents->bytes % CACHE_LINE, 0);
    assert_memory_equal(contents->bytes, large, LARGE);
    file_release(contents);
}

static void changing_a_mapped_file_leaves_it_alone(void **state) {
    (void)state;
    struct file_contents contents;
    assert_true(write_large("data"));
    assert_ok(file_map("data", &contents));
    assert_true(contents.mapped);
    contents.bytes[0]++;
    file_release(&contents);
    assert_ok(file_read("data", &contents));
    assert_is_large(&contents);
}

static void a_fifo_is_written_and_read_in_place(void **state) {
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    int child = child_start(write_large, "fifo");
    struct file_contents contents;
    assert_ok(file_map("fifo", &contents));
    assert_is_large(&contents);
    assert_child_succeeds(child);
    assert_true(S_ISFIFO(mode_of("fifo")));
}

static void failures_name_the_file_and_the_cause(void **state) {
    (void)state;
    struct file_contents contents;
    assert_fails(file_read("absent", &contents), WEFT_ERROR_FILE, "'absent': No such file");
    assert_fails(file_map(".", &contents), WEFT_ERROR_FILE, "Is a directory");
    assert_fails(file_write("absent/out", "", 0), WEFT_ERROR_FILE, "'absent/out': No such file");
    assert_fails(file_write(".", "", 0), WEFT_ERROR_FILE, "Is a directory");
    assert_fails(file_write("", "", 0), WEFT_ERROR_FILE, "No such file");
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_fails(file_write("loop", "", 0), WEFT_ERROR_FILE, "symbolic links");
}

static void nothing_changes_before_the_commit(void **state) {
    (void)state;
    file_put("out", "old");
    for (int commit = 0; commit < 2; commit++) {
        struct file_writer *writer;
        assert_ok(file_writer_open("out", &writer));
        assert_ok(file_writer_write(writer, "ne", 2));
        assert_ok(file_writer_write(writer, "w", 1));
        assert_ok(file_writer_finish(writer));
        assert_file_holds("out", "old");
        if (commit)
            assert_ok(file_writer_commit(writer));
        file_writer_release(writer);
        assert_file_holds("out", commit ? "new" : "old");
        assert_int_equal(folder_count("."), 1);
    }
}

static bool commit_after_a_failed_write(void *context) {
    (void)context;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
    struct file_writer *writer;
    bool refused = file_writer_open("out", &writer) == WEFT_OK &&
                   file_writer_write(writer, large, LARGE) == WEFT_ERROR_FILE &&
                   file_writer_commit(writer) == WEFT_ERROR_FILE;
    file_writer_release(writer);
    return refused;
}

static void a_full_disk_keeps_the_old_file(void **state) {
    (void)state;
    file_put("out", "old");
    assert_child_succeeds(child_start(commit_after_a_failed_write, NULL));
    assert_file_holds("out", "old");
    assert_int_equal(folder_count("."), 1);
}

static void modes_are_kept_or_follow_the_umask(void **state) {
    (void)state;
    mode_t mask = umask(027);
    assert_ok(file_write("out", "a", 1));
    assert_int_equal(mode_of("out") & 0777, 0640);
    assert_int_equal(chmod("out", 0705), 0);
    assert_ok(file_write("out", "b", 1));
    assert_int_equal(mode_of("out") & 0777, 0705);
    assert_ok(file_write_private("out", "c", 1));
    assert_int_equal(mode_of("out") & 0777, 0600);
    umask(mask);
}

static void links_are_followed_even_to_nothing(void **state) {
    (void)state;
    assert_int_equal(mkdir("sub", 0700) | symlink("../target", "sub/link"), 0);
    assert_ok(file_write("sub/link", "first", 5));
    assert_ok(file_write("sub/link", "second", 6));
    assert_true(S_ISLNK(mode_of("sub/link")));
    assert_file_holds("target", "second");
}

static bool append_to_standard_output(void *context) {
    (void)context;
    return dup2(open("log", O_WRONLY | O_APPEND), STDOUT_FILENO) >= 0 &&
           file_write("/dev/stdout", "b", 1) == WEFT_OK &&
           file_write("/dev/fd/1", "c", 1) == WEFT_OK;
}

static void redirected_standard_output_is_not_replaced(void **state) {
    (void)state;
    file_put("log", "a");
    assert_child_succeeds(child_start(append_to_standard_output, NULL));
    assert_file_holds("log", "abc");
}

static bool keep_path(const char *path, void *context) {
    return path_format(context, "%s", path);
}

static void a_search_takes_its_folder_literally(void **state) {
    (void)state;
    struct path found;
    assert_int_equal(mkdir("[a]", 0700), 0);
    file_put("[a]/lib1", "");
    file_put("[a]/lib2", "");
    assert_true(path_search("[a]", "lib*", keep_path, &found));
    assert_string_equal(found.text, "[a]/lib2");
    assert_false(path_search("[a]", "other*", keep_path, &found));
}

int main(void) {
    uint64_t seed = 1;
    for (size_t i = 0; i < LARGE; i++)
        large[i] = (char)test_random(&seed);
    const struct CMUnitTest tests[] = {
        test_in_folder(changing_a_mapped_file_leaves_it_alone),
        test_in_folder(a_fifo_is_written_and_read_in_place),
        test_in_folder(failures_name_the_file_and_the_cause),
        test_in_folder(nothing_changes_before_the_commit),
        test_in_folder(a_full_disk_keeps_the_old_file),
        test_in_folder(modes_are_kept_or_follow_the_umask),
        test_in_folder(links_are_followed_even_to_nothing),
        test_in_folder(redirected_standard_output_is_not_replaced),
        test_in_folder(a_search_takes_its_folder_literally),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
