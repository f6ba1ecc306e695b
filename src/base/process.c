#include "base/process.h"

#include "base/cgroup.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#define secure_getenv(name) (issetugid() ? NULL : getenv(name))
#endif

const char *process_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool process_variable_is_empty(const char *name) {
    const char *value = secure_getenv(name);
    return value && !*value;
}

static atomic_uint generation; /* 0 until forks are counted */

static void count_fork(void) {
    generation++;
}

static void start_counting_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
    count_fork();
}

unsigned process_generation(void) {
    static struct once once = ONCE_INIT;
    if (!generation)
        once_run(&once, start_counting_forks);
    return generation;
}

struct host_name process_host_name(void) {
    struct host_name name = {""};
    if (gethostname(name.string, sizeof name.string - 1) != 0)
        name.string[0] = '\0';
    return name;
}

uint64_t process_physical_memory(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

static uint64_t machines_available_memory(void) {
    static const char label[] = "MemAvailable:";
    char text[256] = ""; /* it is the third line */
    int file = open("/proc/meminfo", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *line = read(file, text, sizeof text - 1) > 0 ? strstr(text, label) : NULL;
    close(file);
    return line ? 1024 * (uint64_t)strtoull(line + strlen(label), NULL, 10) : 0;
}

uint64_t process_available_memory(void) {
    uint64_t machines = machines_available_memory(), groups = cgroup_free_memory(OWN_CGROUPS);
    /* A group that is at its limit may still swap, and 0 would mean that nothing is known. */
    const uint64_t least = 16 << 20;
    return MIN(machines, MAX(groups, least));
}

/* This process's environment, with `setting` (NAME=VALUE, optional) in place of its namesake. */
static char **environment_with(char *setting) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **copy = memory_zeroed((count + 2) * sizeof *copy);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!setting || strncmp(environ[i], setting, strcspn(setting, "=") + 1) != 0)
            copy[kept++] = environ[i];
    copy[kept] = setting;
    return copy;
}

/* This and the next two return an errno value. */
static int redirect(posix_spawn_file_actions_t *actions, const char *output) {
    int error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error =
            posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, output ? output : "/dev/null",
                                             O_WRONLY | O_CREAT | O_TRUNC, 0600);
    return error ? error : posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
}

/* An ignored SIGCHLD would be inherited, and a compiler's driver could not wait for its parts. */
static int isolate(posix_spawnattr_t *attributes) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setpgroup(attributes, 0);
    return posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                                    POSIX_SPAWN_SETSIGMASK);
}

static int spawn(pid_t *id, const char *program, const struct process_options *options,
                 char **environment) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawnattr_init(&attributes);
    if (!error) {
        error = redirect(&actions, options->output);
        if (!error)
            error = isolate(&attributes);
        if (!error)
            error = posix_spawn(id, program, &actions, &attributes,
                                (char *const *)options->arguments, environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

weft_status process_start(struct process *process, const struct process_options *options) {
    *process = (struct process){0};
    const char *name = options->arguments[0];
    struct path program, setting;
    if (!path_find_program(name, &program))
        return FAIL(WEFT_ERROR_UNAVAILABLE, "cannot start '%s': no such program", name);
    bool has_setting =
        options->temporary_folder && path_format(&setting, "TMPDIR=%s", options->temporary_folder);
    char **environment = environment_with(has_setting ? setting.text : NULL);
    if (!environment)
        return FAIL_MEMORY();
    pid_t id = 0;
    int error = spawn(&id, program.text, options, environment);
    memory_free(environment);
    if (error)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "cannot start '%s': %s", name, strerror(error));
    *process = (struct process){id, PROCESS_RUNNING};
    return WEFT_OK;
}

static enum process_state reap(struct process *process, int flags) {
    while (process->state == PROCESS_RUNNING) {
        int status;
        pid_t ended = waitpid(process->id, &status, flags);
        if (ended == 0)
            break;
        if (ended > 0)
            process->state =
                WIFEXITED(status) && WEXITSTATUS(status) == 0 ? PROCESS_SUCCEEDED : PROCESS_FAILED;
        else if (errno != EINTR)
            process->state = PROCESS_UNKNOWN;
    }
    return process->state;
}

enum process_state process_poll(struct process *process) {
    return reap(process, WNOHANG);
}

enum process_state process_wait(struct process *process) {
    return reap(process, 0);
}

void process_kill(struct process *process) {
    /* The poll proves that the id still names our child. */
    if (process_poll(process) != PROCESS_RUNNING)
        return;
    kill(-process->id, SIGKILL);
    process_wait(process);
    process->state = PROCESS_FAILED;
}
