/* Finding files that Python's packages have installed, without running Python. */
#ifndef WEFT_BASE_PACKAGES_H
#define WEFT_BASE_PACKAGES_H

#include "base/path.h"

/* As path_search(), under the folder that an environment variable names, or the root for NULL. */
bool variable_search(const char *variable, const char *pattern,
                     bool (*accept)(const char *path, void *context), void *context);

/* The same among the packages that weft's wheel is installed with. Other builds find nothing. */
bool own_packages_search(const char *pattern, bool (*accept)(const char *path, void *context),
                         void *context);

/* The same in each site-packages folder: weft's own first, then the active environment's, and the
 * system's last. */
bool packages_search(const char *pattern, bool (*accept)(const char *path, void *context),
                     void *context);

#endif
