#include "support/folder.h"

#include "io/array.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGE = 400000 };

static weft_array start_ramp(weft_writer *writer, const char *path, uint64_t count) {
    weft_array array = weft_array_on_host(WEFT_I64, NULL, count);
    assert_ok(weft_writer_map(writer, path, &array));
    for (uint64_t i = 0; i < count; i++)
        ((uint64_t *)array.data)[i] += i;
    array_drop_pages(&array, 0, count);
    return array;
}

static void assert_is_ramp(const weft_array *array, uint64_t count) {
    assert_int_equal(weft_array_get_count(array), count);
    assert_int_equal(array->flags, count == LARGE ? WEFT_ARRAY_MAPPED : 0);
    for (uint64_t i = 0; i < count; i++)
        assert_int_equal(((const uint64_t *)array->data)[i], i);
}

static void mapped_files_appear_at_the_commit(void **state) {
    (void)state;
    static const struct {
        const char *path;
        uint64_t count;
    } files[] = {{"empty.npy", 0}, {"small.npy", 5}, {"large.npy", LARGE}};
    weft_writer *writer;
    assert_ok(weft_writer_create(&writer));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        start_ramp(writer, files[i].path, files[i].count);
    weft_array scratch = start_ramp(writer, NULL, LARGE);
    assert_is_ramp(&scratch, LARGE);
    assert_int_equal(access("large.npy", F_OK), -1);
    assert_ok(weft_writer_commit(writer));
    assert_fails(weft_writer_commit(writer), WEFT_ERROR_ARGUMENT, "committed");
    weft_writer_release(writer);
    assert_int_equal(folder_count("."), COUNT_OF(files));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        weft_npy *npy;
        assert_ok(weft_npy_open(files[i].path, &npy));
        assert_is_ramp(weft_npy_get_array(npy), files[i].count);
        weft_npy_release(npy);
    }
}

static void a_failure_spoils_the_commit(void **state) {
    (void)state;
    file_put("a.npy", "old");
    weft_writer *writer;
    assert_ok(weft_writer_create(&writer));
    weft_array array = start_ramp(writer, "a.npy", LARGE);
    assert_fails(weft_writer_map(writer, "./a.npy", &array), WEFT_ERROR_ARGUMENT, "two arrays");
    assert_fails(weft_writer_commit(writer), WEFT_ERROR_ARGUMENT, "has failed");
    weft_writer_release(writer);
    assert_file_holds("a.npy", "old");
    assert_int_equal(folder_count("."), 1);
}

static weft_status map_bytes(const char *path, uint64_t count) {
    weft_writer *writer;
    weft_array array = weft_array_on_host(WEFT_U8, NULL, count);
    TRY(weft_writer_create(&writer));
    weft_status status = weft_writer_map(writer, path, &array);
    weft_writer_release(writer);
    return status;
}

static bool map_past_the_size_limit(void *unused) {
    (void)unused;
    signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0 &&
           map_bytes("a.npy", 4 << 20) == WEFT_ERROR_FILE &&
           map_bytes(NULL, 4 << 20) == WEFT_ERROR_FILE;
}

static void room_is_taken_before_the_work(void **state) {
    (void)state;
    assert_fails(map_bytes("a.npy", (uint64_t)1 << 60), WEFT_ERROR_FILE, "cannot write 'a.npy'");
    assert_child_succeeds(child_start(map_past_the_size_limit, NULL));
    setenv("TMPDIR", "absent", 1);
    weft_status status = map_bytes(NULL, 4 << 20);
    unsetenv("TMPDIR");
    assert_fails(status, WEFT_ERROR_FILE, "scratch file in 'absent'");
    assert_int_equal(folder_count("."), 0);
}

static bool die_while_writing(void *unused) {
    (void)unused;
    weft_writer *writer;
    weft_array array = weft_array_on_host(WEFT_U8, NULL, LARGE);
    if (weft_writer_create(&writer) == WEFT_OK &&
        weft_writer_map(writer, "a.npy", &array) == WEFT_OK)
        raise(SIGKILL);
    return false;
}

static void a_kill_keeps_the_old_file(void **state) {
    (void)state;
    file_put("a.npy", "old");
    int status;
    assert_true(waitpid(child_start(die_while_writing, NULL), &status, 0) > 0);
    assert_true(WIFSIGNALED(status));
    assert_file_holds("a.npy", "old");
}

static void text_has_a_line_for_each_run_of_the_last_axis(void **state) {
    (void)state;
    static const int8_t values[] = {-128, 1, 2, 3, 4, 5, 6, 127};
    weft_array_file file = {"a.txt", WEFT_FILE_TEXT, weft_array_on_host(WEFT_I8, values, 8)};
    assert_ok(weft_array_set_shape(&file.array, 3, (uint64_t[]){2, 2, 2}));
    assert_ok(weft_array_save(&file, 1));
    assert_file_holds("a.txt", "-128 1\n2 3\n\n4 5\n6 127\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(mapped_files_appear_at_the_commit),
        test_in_folder(a_failure_spoils_the_commit),
        test_in_folder(room_is_taken_before_the_work),
        test_in_folder(a_kill_keeps_the_old_file),
        test_in_folder(text_has_a_line_for_each_run_of_the_last_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
