/* The process's latest modules, by their whole source, name and options. Sharing a module lets the
 * devices' caches know its kernels again. */
#ifndef WEFT_COMPILER_MODULE_CACHE_H
#define WEFT_COMPILER_MODULE_CACHE_H

#include "compiler/module.h"

enum { MODULES_KEPT = 128, MODULE_BYTES_KEPT = 32 << 20 };

/* With a reference for the caller, or NULL. */
weft_module *module_cache_find(const struct source *source, bool strict);

/* Takes a reference of its own, unless the module is too large to keep. */
void module_cache_add(weft_module *module);

#endif
