#include "base/packages.h"

#include "base/library.h"
#include "base/process.h"

static const char packages[] = "lib*/python3*/*-packages";

bool variable_search(const char *variable, const char *pattern,
                     bool (*accept)(const char *path, void *context), void *context) {
    const char *folder = variable ? process_variable(variable) : "";
    return folder && path_search(folder, pattern, accept, context);
}

/* Covers an environment that is on $PATH without having been activated. */
static bool find_python_prefix(struct path *prefix) {
    if (!path_find_program("python3", prefix))
        return false;
    path_to_parent(prefix);
    path_to_parent(prefix);
    return true;
}

/* In weft's own wheel, the extension lies two levels into site-packages, and the command as far
 * into a prefix or the folder of `pip install --target`. Above any other program, strangers may
 * write. */
bool own_packages_search(const char *pattern, bool (*accept)(const char *path, void *context),
                         void *context) {
    struct path folder, file;
    if (!WEFT_IN_WHEEL || !library_locate((void *)packages, &folder) || folder.text[0] != '/')
        return false;
    path_to_parent(&folder);
    path_to_parent(&folder);
    return path_search(folder.text, pattern, accept, context) ||
           (path_format(&file, "%s/%s", packages, pattern) &&
            path_search(folder.text, file.text, accept, context));
}

bool packages_search(const char *pattern, bool (*accept)(const char *path, void *context),
                     void *context) {
    static const struct prefix {
        const char *variable, *folder;
    } prefixes[] = {
        {"VIRTUAL_ENV", ""},  {"CONDA_PREFIX", ""},
        {"HOME", ".local/"},  {"HOME", ".pyenv/versions/*/"},
        {NULL, "usr/local/"}, {NULL, "usr/"},
    };
    struct path file, prefix;
    if (own_packages_search(pattern, accept, context))
        return true;
    for (const struct prefix *at = prefixes; at < prefixes + COUNT_OF(prefixes); at++)
        if (path_format(&file, "%s%s/%s", at->folder, packages, pattern) &&
            variable_search(at->variable, file.text, accept, context))
            return true;
    return find_python_prefix(&prefix) && path_format(&file, "%s/%s", packages, pattern) &&
           path_search(prefix.text, file.text, accept, context);
}
