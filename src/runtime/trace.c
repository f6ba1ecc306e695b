#include "runtime/trace.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/growing_file.h"
#include "base/process.h"
#include "runtime/objects.h"

#include <inttypes.h>
#include <stdio.h>

static struct {
    struct fork_mutex lock;
    atomic_bool on;
    bool is_open; /* in this process */
    struct growing_file file;
    double origin;
} trace;

static const char ending[] = "\n]\n";

static void lock(void) {
    if (fork_mutex_lock(&trace.lock))
        trace.is_open = false;
}

static weft_status open_once(const char *path) {
    static const char beginning[] =
        "[\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":0,\"args\":{\"name\":\"weft\"}}";
    if (trace.is_open)
        return WEFT_OK;
    if (growing_file_open(&trace.file, path) != WEFT_OK)
        return FAIL(WEFT_ERROR_FILE, "WEFT_TRACE: %s", weft_last_error());
    growing_file_add(&trace.file, beginning, ending);
    trace.origin = trace.on ? trace.origin : clock_seconds();
    trace.on = trace.is_open = true;
    return WEFT_OK;
}

weft_status trace_open(void) {
    const char *path = process_variable("WEFT_TRACE");
    if (!path)
        return WEFT_OK;
    lock();
    weft_status status = open_once(path);
    fork_mutex_unlock(&trace.lock);
    return status;
}

bool trace_is_on(void) {
    return trace.on;
}

static void add_event(const char *event) {
    lock();
    if (trace.is_open)
        growing_file_add(&trace.file, event, ending);
    fork_mutex_unlock(&trace.lock);
}

struct json_text {
    char string[256];
};

/* What would need escaping is replaced, and so is what may not be whole UTF-8. */
static struct json_text json_text(const char *text) {
    struct json_text json = {""};
    for (size_t i = 0; text[i] && i + 1 < sizeof json.string; i++) {
        bool plain = text[i] >= ' ' && text[i] <= '~' && text[i] != '"' && text[i] != '\\';
        json.string[i] = (char)(plain ? text[i] : '_');
    }
    return json;
}

void trace_device(const weft_device *device) {
    static const char *const queue_names[QUEUE_COUNT] = {"compute", "upload", "download"};
    char event[768];
    snprintf(event, sizeof event,
             ",\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%" PRIu64
             ",\"args\":{\"name\":\"%s (%s)\"}}",
             device->serial, json_text(device->info.id).string,
             json_text(device->info.name).string);
    add_event(event);
    for (int queue = 0; queue < (device->limits.transfer_queues ? QUEUE_COUNT : 1); queue++) {
        snprintf(event, sizeof event,
                 ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64
                 ",\"args\":{\"name\":\"%s\"}}",
                 device->serial, 10 * device->serial + (unsigned)queue, queue_names[queue]);
        add_event(event);
    }
}

/* Microseconds are printed from integers, which no locale changes. */
void trace_step(const weft_device *device, enum queue queue, const char *name, double start,
                double seconds) {
    if (!trace.on)
        return;
    uint64_t from = (uint64_t)(MAX(start - trace.origin, 0) * 1e9);
    uint64_t length = (uint64_t)(seconds * 1e9);
    char event[512];
    snprintf(event, sizeof event,
             ",\n{\"name\":\"%s\",\"ph\":\"X\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64
             ",\"ts\":%" PRIu64 ".%03u,\"dur\":%" PRIu64 ".%03u}",
             json_text(name).string, device->serial, 10 * device->serial + queue, from / 1000,
             (unsigned)(from % 1000), length / 1000, (unsigned)(length % 1000));
    add_event(event);
}
