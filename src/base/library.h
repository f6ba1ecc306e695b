/* Shared libraries, loaded at run time. */
#ifndef WEFT_BASE_LIBRARY_H
#define WEFT_BASE_LIBRARY_H

#include "base/common.h"

/* Resolves every symbol at once and keeps them out of the global scope. A name with no slash is
 * searched for by the system's loader. Returns NULL on failure. */
void *library_open(const char *path);

/* NULL if the library lacks the symbol. */
void *library_symbol(void *library, const char *name);

/* Accepts NULL. */
void library_close(void *library);

/* The loader's words for this thread's latest failure. Never NULL; ask once, straight after it. */
const char *library_error(void);

#endif
