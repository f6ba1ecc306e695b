#include "compiler/module_cache.h"

#include "base/thread.h"
#include "compiler/compiler.h"

#include <string.h>

/* Under the process's mutex, the longest unused first. */
static struct chain modules;
static size_t module_count, module_bytes;

/* Texts that differ mostly do so in length or within a few bytes, so a hash would save little. */
static bool is_module_of(const weft_module *module, const struct source *source, bool strict) {
    return module->source.size == source->size && module->strict == strict &&
           !strcmp(module->source.name, source->name) &&
           !memcmp(module->source.text, source->text, source->size);
}

weft_module *module_cache_find(const struct source *source, bool strict) {
    weft_module *found = NULL;
    mutex_lock(mutex_of_process());
    for (struct link *link = modules.last; link && !found; link = link->previous)
        if (is_module_of(CHAIN_ITEM(link, weft_module, in_cache), source, strict))
            found = CHAIN_ITEM(link, weft_module, in_cache);
    if (found) {
        module_retain(found);
        chain_remove(&modules, &found->in_cache);
        chain_append(&modules, &found->in_cache);
    }
    mutex_unlock(mutex_of_process());
    return found;
}

void module_cache_add(weft_module *module) {
    if (module->arena.held > MODULE_BYTES_KEPT / 4)
        return;
    module_retain(module);
    mutex_lock(mutex_of_process());
    chain_append(&modules, &module->in_cache);
    module_count++;
    module_bytes += module->arena.held;
    while (module_count > MODULES_KEPT || module_bytes > MODULE_BYTES_KEPT) {
        weft_module *oldest = CHAIN_ITEM(modules.first, weft_module, in_cache);
        chain_remove(&modules, &oldest->in_cache);
        module_count--;
        module_bytes -= oldest->arena.held;
        weft_module_release(oldest);
    }
    mutex_unlock(mutex_of_process());
}
