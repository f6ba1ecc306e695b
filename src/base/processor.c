#include "base/processor.h"

#include "base/thread.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

static char name[80];

static void find_name(void) {
#ifdef __x86_64__
    unsigned words[13] = {0};
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(0x80000002 + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2],
                    &words[4 * i + 3]);
    const char *brand = (const char *)words;
    snprintf(name, sizeof name, "%s", brand + strspn(brand, " "));
    for (size_t length = strlen(name); length && name[length - 1] == ' ';)
        name[--length] = '\0';
#endif
    struct utsname system;
    if (!name[0])
        snprintf(name, sizeof name, "%s processor",
                 uname(&system) == 0 ? system.machine : "unknown");
}

const char *processor_name(void) {
    static struct once once = ONCE_INIT;
    once_run(&once, find_name);
    return name;
}
