#include "base/packages.h"

#include "base/library.h"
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

/* In weft's own wheel, the extension lies two levels into site-packages, and the command as far
 * into a prefix or the folder of `pip install --target`. Above any other program, strangers may
 * write. */
static bool find_own_installation(struct path *folder) {
    static char inside;
    if (!WEFT_IN_WHEEL || !library_locate(&inside, folder) || folder->text[0] != '/')
        return false;
    path_to_parent(folder);
    path_to_parent(folder);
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
    if (find_own_installation(&prefix) && (path_search(prefix.text, pattern, accept, context) ||
                                           (path_format(&file, "%s/%s", packages, pattern) &&
                                            path_search(prefix.text, file.text, accept, context))))
        return true;
    for (const struct prefix *at = prefixes; at < prefixes + COUNT_OF(prefixes); at++)
        if (path_format(&file, "%s%s/%s", at->folder, packages, pattern) &&
            variable_search(at->variable, file.text, accept, context))
            return true;
    return find_python_prefix(&prefix) && path_format(&file, "%s/%s", packages, pattern) &&
           path_search(prefix.text, file.text, accept, context);
}
