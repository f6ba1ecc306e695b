#include "base/cgroup.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/thread.h"
#include "support/folder.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct process start_script(const char *script) {
    const char *arguments[] = {"sh", "-c", script, "sh", "two words; $HOME", NULL};
    struct process process;
    assert_ok(process_start(&process, &(struct process_options){arguments, "log", "/some/where"}));
    return process;
}

static void arguments_output_and_status_pass_through(void **state) {
    (void)state;
    struct process process = start_script("cat; echo \"$1\"; echo $TMPDIR >&2");
    assert_int_equal(process_wait(&process), PROCESS_SUCCEEDED);
    assert_file_holds("log", "two words; $HOME\n/some/where\n");
    process = start_script("exit 3");
    assert_int_equal(process_wait(&process), PROCESS_FAILED);
    assert_int_equal(process_poll(&process), PROCESS_FAILED);
}

static void a_missing_program_is_named(void **state) {
    (void)state;
    struct process process;
    const char *arguments[] = {"no-such-compiler", NULL};
    assert_fails(process_start(&process, &(struct process_options){arguments}),
                 WEFT_ERROR_UNAVAILABLE, "'no-such-compiler'");
    process_kill(&process);
    assert_int_equal(process_poll(&process), PROCESS_NONE);
}

/* The pipe's reader sees its end only when every process that inherited the writer has died. */
static void a_kill_reaches_grandchildren(void **state) {
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct process process = start_script("sleep 100 & touch started; wait");
    close(ends[1]);
    for (double start = clock_seconds(); access("started", F_OK) != 0; usleep(1000))
        assert_true(clock_seconds() - start < 60);
    assert_int_equal(process_poll(&process), PROCESS_RUNNING);
    process_kill(&process);
    assert_int_equal(process.state, PROCESS_FAILED);
    assert_int_equal(poll(&(struct pollfd){ends[0], POLLIN}, 1, 60000), 1);
    close(ends[0]);
}

static void a_host_that_ignores_children_loses_only_the_status(void **state) {
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    struct process process = start_script("(exit 7); echo $?");
    enum process_state ended = process_wait(&process);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(ended, PROCESS_UNKNOWN);
    assert_file_holds("log", "7\n");
}

static bool is_later_generation(void *parent) {
    return process_generation() > *(unsigned *)parent;
}

static void a_fork_starts_a_generation(void **state) {
    (void)state;
    unsigned parent = process_generation();
    assert_child_succeeds(child_start(is_later_generation, &parent));
    assert_int_equal(process_generation(), parent);
}

static const struct cgroups fake_groups = {"groups", "."};

static void the_tightest_quota_of_a_group_and_its_ancestors_counts(void **state) {
    (void)state;
    assert_int_equal(mkdir("a", 0700), 0);
    assert_int_equal(mkdir("a/b", 0700) | mkdir("cpu", 0700), 0);
    file_put("groups", "0::/a/b\n");
    file_put("a/b/cpu.max", "max 100000\n");
    assert_int_equal(cgroup_cores(fake_groups), UINT64_MAX);
    file_put("a/cpu.max", "250000 100000\n");
    file_put("cpu.max", "800000 100000\n");
    assert_int_equal(cgroup_cores(fake_groups), 3);

    file_put("groups", "3:cpuset:/\n2:cpu,cpuacct:/not/mounted/here\n");
    file_put("cpu/cpu.cfs_period_us", "100000\n");
    file_put("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cgroup_cores(fake_groups), UINT64_MAX);
    file_put("cpu/cpu.cfs_quota_us", "50000\n");
    assert_int_equal(cgroup_cores(fake_groups), 1);
}

static void a_groups_memory_is_free_up_to_its_limit(void **state) {
    (void)state;
    assert_int_equal(mkdir("a", 0700), 0);
    assert_int_equal(mkdir("a/b", 0700) | mkdir("memory", 0700), 0);
    file_put("groups", "0::/a/b\n");
    file_put("a/b/memory.max", "max\n");
    assert_int_equal(cgroup_free_memory(fake_groups), UINT64_MAX);
    file_put("a/memory.max", "9000\n");
    file_put("a/memory.current", "9500\n");
    assert_int_equal(cgroup_free_memory(fake_groups), 0);
    file_put("a/memory.stat", "anon 5000\nfile 4500\ninactive_file 3000\nactive_file 1000\n");
    assert_int_equal(cgroup_free_memory(fake_groups), 3500);

    file_put("groups", "4:memory:/not/mounted/here\n1:cpu:/\n");
    file_put("memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(cgroup_free_memory(fake_groups), UINT64_MAX);
    file_put("memory/memory.limit_in_bytes", "8000\n");
    file_put("memory/memory.usage_in_bytes", "7000\n");
    file_put("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
    assert_int_equal(cgroup_free_memory(fake_groups), 1500);
}

#ifdef __linux__
static bool counts_one_core_when_pinned(void *context) {
    (void)context;
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    return sched_setaffinity(0, sizeof set, &set) == 0 && thread_core_count() == 1;
}

static void the_affinity_mask_counts(void **state) {
    (void)state;
    assert_child_succeeds(child_start(counts_one_core_when_pinned, NULL));
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(arguments_output_and_status_pass_through),
        cmocka_unit_test(a_missing_program_is_named),
        test_in_folder(a_kill_reaches_grandchildren),
        test_in_folder(a_host_that_ignores_children_loses_only_the_status),
        cmocka_unit_test(a_fork_starts_a_generation),
        test_in_folder(the_tightest_quota_of_a_group_and_its_ancestors_counts),
        test_in_folder(a_groups_memory_is_free_up_to_its_limit),
#ifdef __linux__
        cmocka_unit_test(the_affinity_mask_counts),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
