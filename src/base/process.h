/* This process's surroundings, and other programs that it starts. */
#ifndef WEFT_BASE_PROCESS_H
#define WEFT_BASE_PROCESS_H

#include "base/common.h"

/* An environment variable. NULL if it is unset or empty, and in a set-user-id program. */
const char *process_variable(const char *name);

/* Whether it is set to the empty string, which some drivers tell from being unset. */
bool process_variable_is_empty(const char *name);

/* A number that is larger in a forked child than it was in the parent. Costs a load. */
unsigned process_generation(void);

struct host_name {
    char string[128];
};

/* The machine's, or "". */
struct host_name process_host_name(void);

/* The machine's memory in bytes. */
uint64_t process_physical_memory(void);

/* What of it could be had without swapping, within the limit of the process's control group, or 0
 * if the system does not say. */
uint64_t process_available_memory(void);

enum process_state {
    PROCESS_NONE, /* never started */
    PROCESS_RUNNING,
    PROCESS_SUCCEEDED,
    PROCESS_FAILED,
    /* Its exit status is lost, because the host ignores SIGCHLD or reaps every child, or this is
     * a fork of the process that started it. Judge it by what it wrote. */
    PROCESS_UNKNOWN
};

struct process {
    int id;
    enum process_state state;
};

struct process_options {
    const char *const *arguments; /* ends with NULL; the first is found on $PATH */
    const char *output;           /* a file for its standard output and error; default: dropped */
    const char *temporary_folder; /* its $TMPDIR, so that a kill leaves nothing elsewhere */
};

/* Starts a program with no shell, no input and default signals, in a process group of its own.
 * WEFT_ERROR_UNAVAILABLE if it cannot be started. Poll, wait or kill until it no longer runs. */
weft_status process_start(struct process *process, const struct process_options *options);

enum process_state process_poll(struct process *process);
enum process_state process_wait(struct process *process);

/* Ends it, with the programs that it started, and waits. Does nothing unless it is running. */
void process_kill(struct process *process);

#endif
