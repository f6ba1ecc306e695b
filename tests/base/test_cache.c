#include "base/cache.h"
#include "base/hash.h"
#include "base/library.h"
#include "base/process.h"
#include "support/folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool store(const char *key, const char *payload) {
    return cache_store(key, strlen(key), payload, strlen(payload));
}

enum outcome { MISS, HIT, WRONG };

static enum outcome look_up(const char *key, const char *payload) {
    struct cache_entry entry;
    if (!cache_find(key, strlen(key), &entry))
        return MISS;
    bool right = entry.size == strlen(payload) && !memcmp(entry.file.bytes, payload, entry.size);
    file_release(&entry.file);
    return right ? HIT : WRONG;
}

/* Stores an entry and returns its file. */
static struct path store_file(const char *key, const char *payload) {
    struct cache_entry entry;
    assert_true(store(key, payload));
    assert_true(cache_find(key, strlen(key), &entry));
    file_release(&entry.file);
    return entry.path;
}

static void make_old(const char *path) {
    const struct timespec long_ago[2] = {{1000}, {1000}};
    assert_int_equal(utimensat(AT_FDCWD, path, long_ago, 0), 0);
}

static void what_is_stored_is_found_in_a_private_folder(void **state) {
    (void)state;
    assert_int_equal(look_up("key", ""), MISS);
    assert_int_equal(folder_count("."), 0);
    assert_true(store("key", "first") && store("other", "") && store("key", "second"));
    assert_int_equal(look_up("key", "second"), HIT);
    assert_int_equal(look_up("other", ""), HIT);
    struct stat facts;
    assert_int_equal(stat("cache", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0700);
}

static void a_key_that_is_stored_again_takes_no_more_room(void **state) {
    (void)state;
    assert_true(store("key", "first") && store("key", "second") && store("key", "third"));
    assert_int_equal(look_up("key", "third"), HIT);
    assert_int_equal(folder_count("cache"), 2); /* the entry and its link */
}

static void the_folder_defaults_to_the_users_caches(void **state) {
    const struct path *folder = *state;
    unsetenv("WEFT_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", folder->text, 1);
    assert_true(store("key", "payload"));
    assert_int_not_equal(folder_count(".cache/weft"), 0);
    setenv("XDG_CACHE_HOME", folder->text, 1);
    assert_true(store("key", "payload"));
    assert_int_not_equal(folder_count("weft"), 0);
}

static void a_change_to_any_byte_is_a_miss(void **state) {
    (void)state;
    struct path path = store_file("key", "payload");
    struct file_contents file;
    assert_ok(file_read(path.text, &file));
    for (size_t i = 0; i < file.size; i++) {
        file.bytes[i] ^= 1;
        assert_ok(file_write_private(path.text, file.bytes, file.size));
        assert_int_equal(look_up("key", "payload"), MISS);
        file.bytes[i] ^= 1;
        assert_ok(file_write_private(path.text, file.bytes, i));
        assert_int_equal(look_up("key", "payload"), MISS);
    }
    file_release(&file);
}

static bool use_as_a_compiler_would(void *payload) {
    for (int i = 0; i < 50; i++) {
        enum outcome outcome = look_up("key", payload);
        if (outcome == WRONG || ((outcome == MISS || i % 5 == 0) && !store("key", payload)))
            return false;
    }
    return true;
}

static void eight_processes_mend_a_torn_entry(void **state) {
    (void)state;
    static char payload[100000];
    memset(payload, 'p', sizeof payload - 1);
    assert_int_equal(truncate(store_file("key", payload).text, sizeof payload / 2), 0);
    int children[8];
    for (size_t i = 0; i < COUNT_OF(children); i++)
        children[i] = child_start(use_as_a_compiler_would, payload);
    for (size_t i = 0; i < COUNT_OF(children); i++)
        assert_child_succeeds(children[i]);
    assert_int_equal(look_up("key", payload), HIT);
    assert_int_equal(folder_count("cache"), 2);
}

static void store_library(const uint64_t key[2], const char *source) {
    const char *arguments[] = {"cc", "-shared", "-fPIC", "-o", "code.so", "code.c", NULL};
    struct process compiler;
    struct file_contents library;
    file_put("code.c", source);
    if (process_start(&compiler, &(struct process_options){arguments}) != WEFT_OK)
        skip_because(weft_last_error());
    assert_int_equal(process_wait(&compiler), PROCESS_SUCCEEDED);
    assert_ok(file_read("code.so", &library));
    assert_true(cache_store(key, 2 * sizeof *key, library.bytes, library.size));
    file_release(&library);
}

static void two_keys_with_one_hash_load_their_own_code(void **state) {
    (void)state;
    uint64_t start = hash_mix(0, 16);
    uint64_t keys[2][2] = {{1, hash_mix(start, 1)}, {2, hash_mix(start, 2)}};
    assert_int_equal(hash_bytes(keys[0], 16), hash_bytes(keys[1], 16));
    void *libraries[2];
    for (int i = 0; i < 2; i++) {
        struct cache_entry entry;
        assert_false(cache_find(keys[i], 16, &entry));
        store_library(keys[i], i ? "int which = 1;" : "int which = 0;");
        assert_true(cache_find(keys[i], 16, &entry));
        file_release(&entry.file);
        libraries[i] = library_open(entry.path.text);
        assert_non_null(libraries[i]);
        assert_int_equal(*(int *)library_symbol(libraries[i], "which"), i);
    }
    library_close(libraries[0]);
    library_close(libraries[1]);
}

static void what_others_can_write_is_not_used(void **state) {
    (void)state;
    struct path entry = store_file("key", "payload");
    const struct {
        const char *path;
        mode_t mode;
    } cases[] = {{"cache", 0770}, {"cache", 0707}, {".", 0707}, {entry.text, 0606}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(chmod(cases[i].path, cases[i].mode), 0);
        assert_int_equal(look_up("key", "payload"), MISS);
        assert_int_equal(store("other", "payload"), cases[i].path == entry.text);
        assert_int_equal(chmod(cases[i].path, 0700), 0);
        assert_int_equal(look_up("key", "payload"), HIT);
    }
}

static void another_users_folder_is_not_used(void **state) {
    (void)state;
    assert_true(store("key", "payload"));
    if (chown("cache", geteuid() + 1, (gid_t)-1) != 0)
        skip_because("only root can give a folder away");
    assert_int_equal(look_up("key", "payload"), MISS);
    assert_false(store("key", "payload"));
}

static void the_oldest_entries_give_way_and_nothing_else(void **state) {
    (void)state;
    struct path used = store_file("used", "payload"), large = store_file("large", "payload");
    struct path abandoned;
    assert_ok(scratch_create(&abandoned));
    file_put("cache/notes.txt", "the user's");
    assert_int_equal(truncate(large.text, CACHE_MAX_BYTES), 0);
    const char *old[] = {used.text, large.text, abandoned.text, "cache/notes.txt"};
    for (size_t i = 0; i < COUNT_OF(old); i++)
        make_old(old[i]);
    assert_int_equal(look_up("used", "payload"), HIT);
    assert_true(store("new", "payload"));
    assert_int_equal(look_up("used", "payload"), HIT);
    assert_int_equal(look_up("new", "payload"), HIT);
    assert_file_holds("cache/notes.txt", "the user's");
    assert_int_equal(folder_count("cache"), 5);
}

static void the_number_of_entries_is_bounded(void **state) {
    (void)state;
    assert_int_equal(mkdir("cache", 0700), 0);
    for (unsigned i = 0; i < CACHE_MAX_ENTRIES + 10; i++) {
        struct path path;
        path_format(&path, "cache/%016x-%016x", i, i);
        file_put(path.text, "");
    }
    assert_true(store("key", "payload"));
    assert_int_equal(look_up("key", "payload"), HIT);
    assert_int_equal(folder_count("cache"), CACHE_MAX_ENTRIES + 1);
}

static void scratch_space_needs_no_cache(void **state) {
    (void)state;
    file_put("cache", "not a folder");
    assert_false(store("key", "payload"));
    struct path folder, file;
    assert_ok(scratch_create(&folder));
    path_format(&file, "%s/kernel.c", folder.text);
    file_put(file.text, "");
    scratch_remove(&folder);
    assert_int_equal(path_stamp(folder.text), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(what_is_stored_is_found_in_a_private_folder),
        test_in_folder(a_key_that_is_stored_again_takes_no_more_room),
        test_in_folder(the_folder_defaults_to_the_users_caches),
        test_in_folder(a_change_to_any_byte_is_a_miss),
        test_in_folder(eight_processes_mend_a_torn_entry),
        test_in_folder(two_keys_with_one_hash_load_their_own_code),
        test_in_folder(what_others_can_write_is_not_used),
        test_in_folder(another_users_folder_is_not_used),
        test_in_folder(the_oldest_entries_give_way_and_nothing_else),
        test_in_folder(the_number_of_entries_is_bounded),
        test_in_folder(scratch_space_needs_no_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
