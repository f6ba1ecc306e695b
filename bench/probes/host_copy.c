#include "probes.h"

#include <pthread.h>
#include <string.h>

enum { MOST_THREADS = 1024 };

typedef uint64_t line __attribute__((vector_size(64), aligned(1), may_alias));

struct slice {
    char *to;
    const char *from;
    size_t size;
    bool by_memcpy;
};

static void copy_slice(struct slice slice) {
    size_t at = 0;
    for (; !slice.by_memcpy && at + sizeof(line) <= slice.size; at += sizeof(line)) {
        *(line *)(slice.to + at) = *(const line *)(slice.from + at);
        __asm__ volatile("" ::: "memory"); /* or the compiler makes a memcpy() of the loop */
    }
    memcpy(slice.to + at, slice.from + at, slice.size - at);
}

/* The workers stay between calls, since starting them takes a good part of the time of a copy. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned round, started, pending;
    struct slice slices[MOST_THREADS];
} crew = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void *serve(void *slice) {
    pthread_mutex_lock(&crew.lock);
    for (unsigned done = 0;; done++) {
        while (done == crew.round)
            pthread_cond_wait(&crew.changed, &crew.lock);
        pthread_mutex_unlock(&crew.lock);
        copy_slice(*(struct slice *)slice);
        pthread_mutex_lock(&crew.lock);
        if (--crew.pending == 0)
            pthread_cond_broadcast(&crew.changed);
    }
    return NULL;
}

bool probe_host_copy(void *to, const void *from, size_t size, unsigned threads, bool by_memcpy) {
    for (; !crew.round && crew.started + 1 < threads && threads <= MOST_THREADS; crew.started++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, &crew.slices[crew.started + 1]) != 0)
            return false;
    }
    if (crew.started + 1 != threads)
        return false;
    pthread_mutex_lock(&crew.lock);
    size_t share = size / threads / sizeof(line) * sizeof(line);
    for (unsigned i = 0; i < threads; i++)
        crew.slices[i] = (struct slice){(char *)to + i * share, (const char *)from + i * share,
                                        i + 1 < threads ? share : size - i * share, by_memcpy};
    crew.round++;
    crew.pending = crew.started;
    pthread_cond_broadcast(&crew.changed);
    pthread_mutex_unlock(&crew.lock);
    copy_slice(crew.slices[0]);
    pthread_mutex_lock(&crew.lock);
    while (crew.pending)
        pthread_cond_wait(&crew.changed, &crew.lock);
    pthread_mutex_unlock(&crew.lock);
    return true;
}
