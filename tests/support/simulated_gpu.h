/* A GPU made of the CPU's interpreter, which is as awkward as the backend table allows. Work runs
 * only when it is waited for, its three queues keep no order but what a submission asks for, and
 * the commands between two barriers run last first. Any of its calls can be made to fail. */
#ifndef WEFT_TESTS_SIMULATED_GPU_H
#define WEFT_TESTS_SIMULATED_GPU_H

#include "weft/device.h"

#define SIMULATED_GPU_ID "simulated"

/* Shared by all such devices. Change it only while no other thread uses one. */
extern struct simulation {
    _Atomic uint64_t calls; /* of those that can fail */
    uint64_t failing_call;  /* counted from 1; 0: none */
    /* WEFT_ERROR_DEVICE loses the device, and its unfinished work never runs. */
    weft_status failure;
    uint64_t memory; /* the most bytes that the driver gives; 0: any */
    _Atomic int64_t live_objects, live_bytes;
    _Atomic uint64_t barriers, bakes, compilations, submissions[3];
} simulation;

weft_status simulated_gpu_open(uint64_t budget, weft_device **out_device);

#endif
