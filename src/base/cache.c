/* An entry is the file KEYHASH-CHECKSUM, which holds the payload, the key and a trailer. The link
 * KEYHASH leads to the latest entry with that hash. */
#include "base/cache.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HASH_FORMAT "%016" PRIx64
#define SCRATCH_PREFIX "weft-scratch-"

enum {
    FORMAT_VERSION = 1,
    HASH_DIGITS = 16,
    NAME_LENGTH = 2 * HASH_DIGITS + 1,
    TOUCH_SECONDS = 600,      /* how exactly an entry's last use is recorded */
    ABANDONED_SECONDS = 86400 /* after which a scratch folder's owner is taken to be dead */
};

struct trailer {
    char version[24];
    uint64_t format, payload_size, key_size;
    uint64_t checksum; /* of all that comes before it */
};

static struct trailer make_trailer(size_t payload_size, size_t key_size) {
    struct trailer trailer = {"", FORMAT_VERSION, payload_size, key_size};
    snprintf(trailer.version, sizeof trailer.version, "weft %s", weft_version());
    return trailer;
}

static uint64_t checksum_of(const char *entry, size_t size) {
    return hash_bytes(entry, size - sizeof(uint64_t));
}

/* Versions of weft that share a folder do not displace each other's entries. */
static uint64_t hash_key(const void *key, size_t size) {
    struct trailer version = make_trailer(0, 0);
    return hash_mix(hash_bytes(key, size), hash_bytes(&version, sizeof version));
}

static bool name_folder(struct path *folder) {
    const char *own = process_variable("WEFT_CACHE_DIR");
    const char *caches = process_variable("XDG_CACHE_HOME"), *home = process_variable("HOME");
    if (own)
        return path_format(folder, "%s", own);
    if (caches && caches[0] == '/')
        return path_format(folder, "%s/weft", caches);
    return home && path_format(folder, "%s/.cache/weft", home);
}

static void make_folders(struct path *folder) {
    if (access(folder->text, F_OK) == 0)
        return;
    for (char *slash = folder->text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(folder->text, 0700);
        *slash = '/';
    }
    mkdir(folder->text, 0700);
}

static bool is_private(const struct stat *facts) {
    return facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

/* Whether anyone at all could put another folder in this one's place. */
static bool can_be_swapped(struct path folder) {
    while (folder.text[1]) {
        path_to_parent(&folder);
        struct stat facts;
        if (stat(folder.text, &facts) != 0 || (facts.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
            return true;
    }
    return false;
}

static bool find_folder(struct path *folder, bool create) {
    if (!name_folder(folder))
        return false;
    if (create)
        make_folders(folder);
    struct stat facts;
    return path_resolve(folder) && stat(folder->text, &facts) == 0 && S_ISDIR(facts.st_mode) &&
           is_private(&facts) && !can_be_swapped(*folder);
}

static bool is_entry_name(const char *name) {
    static const char digits[] = "0123456789abcdef";
    return strspn(name, digits) == HASH_DIGITS && name[HASH_DIGITS] == '-' &&
           strspn(name + HASH_DIGITS + 1, digits) == HASH_DIGITS && !name[NAME_LENGTH];
}

/* Reads the name of the entry to which a link leads. */
static bool read_link(const char *link, char name[NAME_LENGTH + 2]) {
    ssize_t length = readlink(link, name, NAME_LENGTH + 1);
    name[MAX(length, 0)] = '\0';
    return is_entry_name(name);
}

static bool verify(struct cache_entry *entry, const void *key, size_t key_size) {
    const struct file_contents *file = &entry->file;
    if (file->size < key_size + sizeof(struct trailer))
        return false;
    entry->size = file->size - key_size - sizeof(struct trailer);
    struct trailer expected = make_trailer(entry->size, key_size);
    expected.checksum = checksum_of(file->bytes, file->size);
    return !memcmp(file->bytes + entry->size + key_size, &expected, sizeof expected) &&
           !memcmp(file->bytes + entry->size, key, key_size);
}

bool cache_find(const void *key, size_t key_size, struct cache_entry *entry) {
    entry->file = (struct file_contents){0};
    struct path folder, link;
    char name[NAME_LENGTH + 2];
    if (!find_folder(&folder, false) ||
        !path_format(&link, "%s/" HASH_FORMAT, folder.text, hash_key(key, key_size)) ||
        !read_link(link.text, name) || !path_format(&entry->path, "%s/%s", folder.text, name))
        return false;
    struct stat facts;
    if (lstat(entry->path.text, &facts) != 0 || !S_ISREG(facts.st_mode) || !is_private(&facts) ||
        facts.st_size > CACHE_MAX_BYTES || file_read(entry->path.text, &entry->file) != WEFT_OK)
        return false;
    if (!verify(entry, key, key_size)) {
        file_release(&entry->file);
        return false;
    }
    if (time(NULL) - facts.st_mtime > TOUCH_SECONDS)
        utimensat(AT_FDCWD, entry->path.text, NULL, 0);
    return true;
}

struct resident {
    char name[NAME_LENGTH + 1];
    time_t used;
    uint64_t size;
};

struct census {
    struct arena arena;
    const char *folder;
    const char *newest; /* the name of the entry that was just stored */
    DIR *listing;
};

static int compare_recency(const void *a, const void *b) {
    time_t first = ((const struct resident *)a)->used, second = ((const struct resident *)b)->used;
    return (first < second) - (first > second);
}

static void evict(const char *folder, const char *name) {
    struct path path;
    char target[NAME_LENGTH + 2];
    if (path_format(&path, "%s/%.*s", folder, HASH_DIGITS, name) && read_link(path.text, target) &&
        !strcmp(target, name))
        unlink(path.text);
    if (path_format(&path, "%s/%s", folder, name))
        unlink(path.text);
}

static void remove_if_abandoned(const char *folder, const char *name) {
    struct path path;
    struct stat facts;
    bool temporary = !strncmp(name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) ||
                     !strncmp(name, FILE_TEMPORARY_PREFIX, strlen(FILE_TEMPORARY_PREFIX));
    if (temporary && path_format(&path, "%s/%s", folder, name) && lstat(path.text, &facts) == 0 &&
        time(NULL) - facts.st_mtime > ABANDONED_SECONDS)
        scratch_remove(&path);
}

/* The folder may be one that the user keeps other files in, so only our own names are touched. */
static void evict_oldest(void *context) {
    struct census *census = context;
    LIST(struct resident) residents = {0};
    for (struct dirent *item; (item = readdir(census->listing));) {
        struct stat facts;
        if (!is_entry_name(item->d_name)) {
            remove_if_abandoned(census->folder, item->d_name);
        } else if (fstatat(dirfd(census->listing), item->d_name, &facts, 0) == 0) {
            struct resident resident = {.used = facts.st_mtime, .size = (uint64_t)facts.st_size};
            memcpy(resident.name, item->d_name, NAME_LENGTH);
            resident.used += !strcmp(resident.name, census->newest); /* wins a tie */
            LIST_PUSH(&census->arena, &residents, resident);
        }
    }
    if (residents.items)
        qsort(residents.items, residents.count, sizeof *residents.items, compare_recency);
    uint64_t total = 0;
    LIST_FOR (i, &residents) {
        total += residents.items[i].size;
        if (i >= CACHE_MAX_ENTRIES || total > CACHE_MAX_BYTES)
            evict(census->folder, residents.items[i].name);
    }
}

static void trim(const char *folder, const char *newest) {
    struct census census = {.folder = folder, .newest = newest, .listing = opendir(folder)};
    if (!census.listing)
        return;
    arena_run(&census.arena, evict_oldest, &census);
    arena_free(&census.arena);
    closedir(census.listing);
}

/* A reader that comes between the steps misses, and a rival's link is as good as ours. The key's
 * old entry goes too, or a value that is stored often would crowd out all the others. */
static bool replace_link(const char *folder, const char *link, const char *name) {
    char old[NAME_LENGTH + 2];
    if (read_link(link, old)) {
        if (!strcmp(old, name))
            return true;
        evict(folder, old);
    }
    unlink(link);
    return symlink(name, link) == 0 || errno == EEXIST;
}

bool cache_store(const void *key, size_t key_size, const void *payload, size_t payload_size) {
    struct trailer trailer = make_trailer(payload_size, key_size);
    size_t size = payload_size + key_size + sizeof trailer;
    struct path folder, link, path;
    char *bytes = size <= CACHE_MAX_BYTES && find_folder(&folder, true) ? memory_alloc(size) : NULL;
    if (!bytes)
        return false;
    memcpy(bytes, payload, payload_size);
    memcpy(bytes + payload_size, key, key_size);
    memcpy(bytes + payload_size + key_size, &trailer, sizeof trailer);
    uint64_t checksum = checksum_of(bytes, size);
    memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
    bool written = path_format(&link, "%s/" HASH_FORMAT, folder.text, hash_key(key, key_size)) &&
                   path_format(&path, "%s-" HASH_FORMAT, link.text, checksum) &&
                   file_write_private(path.text, bytes, size) == WEFT_OK;
    memory_free(bytes);
    if (!written)
        return false;
    const char *name = path.text + strlen(folder.text) + 1;
    bool linked = replace_link(folder.text, link.text, name);
    trim(folder.text, name);
    return linked;
}

static bool make_scratch_in(const char *parent, struct path *folder) {
    return parent && path_format(folder, "%s/" SCRATCH_PREFIX "XXXXXX", parent) &&
           mkdtemp(folder->text) && path_resolve(folder);
}

weft_status scratch_create(struct path *folder) {
    struct path cache;
    if ((find_folder(&cache, true) && make_scratch_in(cache.text, folder)) ||
        make_scratch_in(process_variable("TMPDIR"), folder) || make_scratch_in("/tmp", folder))
        return WEFT_OK;
    return FAIL(WEFT_ERROR_FILE, "cannot make a temporary folder in the cache, $TMPDIR or /tmp: %s",
                strerror(errno));
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(const struct path *folder) {
    enum { OPEN_FOLDERS = 8 };
    nftw(folder->text, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
