/* All that one evaluation changes. A formula keeps it for the next, which then allocates nothing.
 * Threads that evaluate at once have one each, so there is no lock to wait for or to leave locked
 * in a forked child; the runtime's cache lets them share compiled code. */
#ifndef WEFT_EVALUATE_WORKSPACE_H
#define WEFT_EVALUATE_WORKSPACE_H

#include "formula/evaluate/program.h"

enum { KEPT_PROGRAMS = 16, KEPT_WORKSPACES = 64 };

struct workspace {
    struct arena arena;
    struct call call;
    struct program *programs[KEPT_PROGRAMS]; /* the latest first, then NULLs */
};

/* Those not in use. All zero is none. */
struct workspaces {
    _Atomic(struct workspace *) idle[KEPT_WORKSPACES];
};

weft_status workspace_take(struct workspaces *workspaces, const struct expression *expression,
                           struct workspace **out_workspace);
void workspace_return(struct workspaces *workspaces, struct workspace *workspace);
void workspaces_free(struct workspaces *workspaces);

/* Finds or makes the program for the workspace's call, and finds its shapes. It lives until the
 * next. */
weft_status workspace_program(struct workspace *workspace, bool narrow,
                              struct program **out_program);

#endif
