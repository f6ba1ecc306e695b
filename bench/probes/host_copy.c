#include "probes.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* memcpy() gets the largest pieces that keep every thread busy, so that it may bypass the caches.
 * The loop gets small ones, so that a slow core holds nothing up. */
enum { SMALL_PIECE = 256 << 10 };

typedef uint64_t line __attribute__((vector_size(64), aligned(1), may_alias));

static struct job {
    char *to;
    const char *from;
    size_t size, piece_size;
    unsigned count;
    bool by_memcpy;
} job;

/* The workers stay between calls, since starting them takes a good part of the time of a copy. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t started, finished;
    unsigned round, workers, pending;
    atomic_size_t next_piece;
} crew = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void copy_piece(char *to, const char *from, size_t size, bool by_memcpy) {
    size_t at = 0;
    for (; !by_memcpy && at + sizeof(line) <= size; at += sizeof(line)) {
        *(line *)(to + at) = *(const line *)(from + at);
        __asm__ volatile("" ::: "memory"); /* or the compiler makes a memcpy() of the loop */
    }
    memcpy(to + at, from + at, size - at);
}

static void take_pieces(void) {
    size_t pieces = (job.size + job.piece_size - 1) / job.piece_size;
    for (size_t piece; (piece = crew.next_piece++) < pieces * job.count;) {
        size_t at = piece % pieces * job.piece_size, left = job.size - at;
        copy_piece(job.to + at, job.from + at, left < job.piece_size ? left : job.piece_size,
                   job.by_memcpy);
    }
}

static void *serve(void *context) {
    pthread_mutex_lock(&crew.lock);
    for (unsigned done = 0;; done++) {
        while (done == crew.round)
            pthread_cond_wait(&crew.started, &crew.lock);
        pthread_mutex_unlock(&crew.lock);
        take_pieces();
        pthread_mutex_lock(&crew.lock);
        if (--crew.pending == 0)
            pthread_cond_signal(&crew.finished);
    }
    return context;
}

bool probe_host_copy(void *to, const void *from, size_t size, unsigned threads, bool by_memcpy,
                     unsigned count) {
    for (pthread_t thread; !crew.round && crew.workers + 1 < threads; crew.workers++)
        if (pthread_create(&thread, NULL, serve, NULL) != 0)
            return false;
    if (crew.workers + 1 != threads)
        return false;
    pthread_mutex_lock(&crew.lock);
    size_t share = (size / threads / sizeof(line) + 1) * sizeof(line);
    job = (struct job){to, from, size, by_memcpy ? share : SMALL_PIECE, count, by_memcpy};
    crew.next_piece = 0;
    crew.pending = crew.workers;
    crew.round++;
    pthread_mutex_unlock(&crew.lock);
    pthread_cond_broadcast(&crew.started);
    take_pieces();
    pthread_mutex_lock(&crew.lock);
    while (crew.pending)
        pthread_cond_wait(&crew.finished, &crew.lock);
    pthread_mutex_unlock(&crew.lock);
    return true;
}
