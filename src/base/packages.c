#include "base/packages.h"

#include "base/process.h"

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

bool packages_search(const char *pattern, bool (*accept)(const char *path, void *context),
                     void *context) {
    static const char packages[] = "lib*/python3*/*-packages";
    static const struct prefix {
        const char *variable, *folder;
    } prefixes[] = {
        {"VIRTUAL_ENV", ""},  {"CONDA_PREFIX", ""},
        {"HOME", ".local/"},  {"HOME", ".pyenv/versions/*/"},
        {NULL, "usr/local/"}, {NULL, "usr/"},
    };
    struct path file, prefix;
    for (const struct prefix *at = prefixes; at < prefixes + COUNT_OF(prefixes); at++)
        if (path_format(&file, "%s%s/%s", at->folder, packages, pattern) &&
            variable_search(at->variable, file.text, accept, context))
            return true;
    return find_python_prefix(&prefix) && path_format(&file, "%s/%s", packages, pattern) &&
           path_search(prefix.text, file.text, accept, context);
}
