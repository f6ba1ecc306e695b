/* The handle that compiling a graph gives, and that running it takes. */
#ifndef PYTHON_PROGRAM_H
#define PYTHON_PROGRAM_H

#include "core.h"

DEFINE_HANDLE(program)

#endif
