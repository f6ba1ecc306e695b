/* A placement in words. */
#include "plan/placement.h"
#include "plan/units.h"

const char *weft_decision_name(weft_decision decision) {
    static const char *const names[] = {NULL, "GPU", "GPU in chunks", "CPU preferred",
                                        "CPU required"};
    return (size_t)decision < COUNT_OF(names) ? names[decision] : NULL;
}

weft_decision placement_decision(const struct placement *placement, uint64_t chunks) {
    if (placement->side == SIDE_GPU)
        return chunks > 1 ? WEFT_ON_GPU_IN_CHUNKS : WEFT_ON_GPU;
    return placement->reason >= REASON_SHORTFALL ? WEFT_CPU_REQUIRED : WEFT_CPU_PREFERRED;
}

struct sentence gpu_trouble(const struct gpu *gpu) {
    if (gpu->state == GPU_FAILED)
        return sentence_format("the GPU failed: %s", gpu->failure.string);
    if (gpu->state == GPU_PRESENT)
        return sentence_format("%s is lost, or was opened before this process forked",
                               gpu->info.id);
    return sentence_format("no GPU was found; 'weft devices' says what each driver lacks");
}

static struct sentence compare_times(const struct placement *placement, const struct work *work) {
    const struct estimate *cpu = &placement->estimates[SIDE_CPU];
    const struct estimate *gpu = &placement->estimates[SIDE_GPU];
    const char *id = placement->gpu->info.id;
    struct quantity on_cpu = in_seconds(cpu->seconds), on_gpu = in_seconds(gpu->seconds);
    if (placement->reason == REASON_GPU_FASTER)
        return sentence_format("%s takes %s, and the CPU would take %s", id, on_gpu.string,
                               on_cpu.string);
    if (placement->reason == REASON_SETUP)
        return sentence_format("the CPU takes %s; %s would take %s, but first needs %s to %s, "
                               "which only repeating the job repays",
                               on_cpu.string, id, on_gpu.string,
                               in_seconds(placement->start + placement->compile).string,
                               placement->start > 0 ? "start and compile" : "compile");
    if (gpu->transfer > gpu->seconds / 2)
        return sentence_format("the CPU takes %s; %s would take %s, %s of that to move %s there "
                               "and back: there is too little work for each byte",
                               on_cpu.string, id, on_gpu.string, in_seconds(gpu->transfer).string,
                               in_bytes(work_moved(work)).string);
    return sentence_format("the CPU takes %s, and %s would take %s", on_cpu.string, id,
                           on_gpu.string);
}

static struct sentence explain_shortfall(const struct placement *placement) {
    const struct gpu *gpu = placement->gpu;
    return shortfall_explain(placement->shortfall,
                             gpu->state == GPU_ABSENT ? "the device" : gpu->info.id);
}

struct sentence placement_explain(const struct placement *placement, const struct work *work) {
    switch (placement->reason) {
    case REASON_NAMED:
        return sentence_format("%s was asked for", placement->info->id);
    case REASON_HOME:
        return sentence_format("its data is on %s", placement->info->id);
    case REASON_STAND_IN:
        return sentence_format("within the given limits; there is no GPU, so the CPU stands in");
    case REASON_SMALL:
        return sentence_format("it is done before a GPU could answer");
    case REASON_FAILED_EARLIER:
        return sentence_format("the GPU failed at it earlier, and will be tried again later");
    case REASON_HINT:
        return sentence_format("its hint prefers the CPU");
    case REASON_SHORTFALL:
        return explain_shortfall(placement);
    case REASON_NO_GPU:
        if (placement->shortfall.kind == SHORT_OF_MEMORY)
            return sentence_format("no GPU was found, and on one it %s",
                                   explain_shortfall(placement).string);
        return gpu_trouble(placement->gpu);
    case REASON_GPU_FAILED:
        return gpu_trouble(placement->gpu);
    default:
        return compare_times(placement, work);
    }
}
