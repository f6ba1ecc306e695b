#include "plan/profiles.h"

#include "base/cache.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/processor.h"
#include "plan/limits.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

/* A run must be this long before the time to save a file is lost in it. */
static const double worth_saving_seconds = 20e-3;

struct profile {
    struct profile *next;
    struct sentence id, name;
    struct figures built_in;
    _Atomic float seconds[FIGURE_COUNT], saved[FIGURE_COUNT];
};

/* Only grows, at its head. */
static _Atomic(struct profile *) profiles;

/* The host is part of it, since it stages what a GPU is sent. */
static struct sentence key_of(const struct profile *profile) {
    return sentence_format("figures %d\n%u threads\n%s\n%s\n%s", FORMAT_VERSION, pool_size(),
                           profile->id.string, profile->name.string, processor_name());
}

static void adopt(struct profile *profile, const struct figures *figures, bool as_saved) {
    for (int i = 0; i < FIGURE_COUNT; i++) {
        if (isfinite(figures->seconds[i]) && figures->seconds[i] > 0)
            profile->seconds[i] = figures->seconds[i];
        if (as_saved)
            profile->saved[i] = profile->seconds[i];
    }
}

static void load(struct profile *profile) {
    struct sentence key = key_of(profile);
    struct cache_entry entry;
    adopt(profile, &profile->built_in, true);
    if (!cache_find(key.string, strlen(key.string), &entry))
        return;
    if (entry.size == sizeof(struct figures))
        adopt(profile, (const struct figures *)entry.file.bytes, true);
    file_release(&entry.file);
}

static void save(struct profile *profile) {
    struct sentence key = key_of(profile);
    struct figures figures = profile_figures(profile);
    adopt(profile, &figures, true);
    cache_store(key.string, strlen(key.string), &figures, sizeof figures);
}

struct profile *profile_of(const weft_device_info *info) {
    for (struct profile *profile = profiles; profile; profile = profile->next)
        if (!strcmp(profile->id.string, info->id) && !strcmp(profile->name.string, info->name))
            return profile;
    struct profile *profile = memory_zeroed(sizeof *profile);
    if (!profile)
        return NULL;
    profile->id = sentence_format("%s", info->id);
    profile->name = sentence_format("%s", info->name);
    profile->built_in = figures_built_in(info);
    load(profile);
    profile->next = profiles;
    while (!atomic_compare_exchange_weak(&profiles, &profile->next, profile)) {
    }
    return profile;
}

struct figures profile_figures(const struct profile *profile) {
    struct figures figures;
    for (int i = 0; i < FIGURE_COUNT; i++)
        figures.seconds[i] = profile->seconds[i];
    return figures;
}

void profile_refine(struct profile *profile, const struct work *work, enum side side, bool compiled,
                    double seconds) {
    const float widest_drift = 50, unsaved_drift = 1.1f;
    if (!profile)
        return;
    struct figures figures = profile_figures(profile);
    cost_refine(&figures, work, side, compiled, seconds);
    bool drifted = false;
    for (int i = 0; i < FIGURE_COUNT; i++) {
        float old = profile->seconds[i], built_in = profile->built_in.seconds[i];
        float *new = &figures.seconds[i];
        *new = fminf(fmaxf(*new, fminf(old, built_in / widest_drift)),
                     fmaxf(old, built_in * widest_drift));
        drifted |=
            *new > profile->saved[i] * unsaved_drift || *new *unsaved_drift < profile->saved[i];
    }
    adopt(profile, &figures, false);
    if (drifted && seconds >= worth_saving_seconds)
        save(profile);
}

void profile_set(struct profile *profile, const struct figures *measured) {
    if (!profile)
        return;
    adopt(profile, measured, false);
    save(profile);
}
