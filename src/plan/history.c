/* Threads may overwrite each other's updates, which loses a measurement and nothing else. */
#include "plan/history.h"

#include <math.h>

enum { RUNS_TO_SETTLE = 3, SMALLEST_CLASS = 12, REST_FACTOR = 50 };

static size_t class_of(double size) {
    int octave = ilogb(fmax(size, 1)) - SMALLEST_CLASS;
    return (size_t)MIN(MAX(octave, 0), HISTORY_SIZE_CLASSES - 1);
}

struct experience history_recall(const struct history *history, double size, enum side side) {
    if (!history)
        return (struct experience){0};
    const struct timing *timing = &history->timings[class_of(size)][side];
    double seconds = timing->pace * size;
    return (struct experience){seconds, timing->runs >= RUNS_TO_SETTLE,
                               seconds > 0 && timing->rested > REST_FACTOR * seconds};
}

void history_record(struct history *history, double size, enum side side, double seconds) {
    struct timing *timings = history->timings[class_of(size)], *own = &timings[side];
    /* Noise only ever adds time, so a fast run is believed at once and a slow one by degrees. */
    float pace = (float)(seconds / size);
    own->pace = own->runs ? fminf(pace, own->pace * 1.1f) : pace;
    own->runs = MIN(own->runs + 1, RUNS_TO_SETTLE);
    own->rested = 0;
    timings[!side].rested = timings[!side].rested + (float)seconds;
}
