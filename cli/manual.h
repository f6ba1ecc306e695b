/* The man page, made of the same text as --help. */
#ifndef WEFT_CLI_MANUAL_H
#define WEFT_CLI_MANUAL_H

#include "arguments.h"

/* Prints it in roff. `commands` ends with NULL. */
void print_manual(const struct command *const *commands);

#endif
