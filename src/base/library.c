#include "base/library.h"

#include <dlfcn.h>

void *library_open(const char *path) {
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void *library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

void library_close(void *library) {
    if (library)
        dlclose(library);
}

const char *library_error(void) {
    const char *text = dlerror();
    return text ? text : "the loader gave no reason";
}
