#include "probes.h"

#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

weft_status probe_weft_dispatch(weft_device *device, weft_kernel *kernel, weft_buffer *counter,
                                unsigned count) {
    const weft_argument argument = {"counter", counter};
    weft_status status = WEFT_OK;
    for (unsigned i = 0; i < count && status == WEFT_OK; i++) {
        status = weft_kernel_dispatch(kernel, &argument, 1, (weft_grid){1, 1, 1});
        if (status == WEFT_OK)
            status = weft_device_wait(device);
    }
    return status;
}

void probe_wgpu_dispatch(const struct wgpu_loop *wgpu, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        void *encoder = wgpu->create_encoder(wgpu->device, NULL);
        void *pass = wgpu->begin_pass(encoder, NULL);
        wgpu->set_pipeline(pass, wgpu->pipeline);
        wgpu->set_group(pass, 0, wgpu->group, 0, NULL);
        wgpu->dispatch(pass, 1, 1, 1);
        wgpu->end_pass(pass);
        wgpu->release_pass(pass);
        void *commands = wgpu->finish(encoder, NULL);
        wgpu->submit(wgpu->queue, 1, &commands);
        wgpu->release_commands(commands);
        wgpu->release_encoder(encoder);
        wgpu->poll(wgpu->device, true, NULL);
    }
}

double probe_check(void *(*create)(void *device, const void *descriptor),
                   void (*release)(void *module), void *device, const void *descriptor,
                   unsigned count) {
    double spent = 0;
    for (unsigned i = 0; i < count; i++) {
        double start = now();
        void *module = create(device, descriptor);
        spent += now() - start;
        if (!module)
            return -1;
        release(module);
    }
    return spent;
}

static void *create_module(void *device, const void *source) {
    (void)device;
    weft_module *module;
    weft_module_create(source, NULL, &module);
    return module;
}

static void release_module(void *module) {
    weft_module_release(module);
}

double probe_weft_check(const char *source, unsigned count) {
    return probe_check(create_module, release_module, NULL, source, count);
}
