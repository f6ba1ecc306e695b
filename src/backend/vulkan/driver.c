#include "backend/vulkan/driver.h"

#include "base/error.h"
#include "base/library.h"
#include "base/process.h"
#include "base/thread.h"

#include <stdio.h>

#define REMEDY                                                                                     \
    "install your GPU's Vulkan driver (on Debian and Ubuntu, mesa-vulkan-drivers has most)"

static struct vulkan_driver vulkan;
static unsigned generation;    /* of the process that loaded it */
static char load_failure[512]; /* empty if the driver can be used */

void vulkan_describe_failure(const char *call, VkResult result) {
    static const struct {
        VkResult result;
        const char *meaning;
    } meanings[] = {
        {VK_ERROR_OUT_OF_HOST_MEMORY, "out of host memory"},
        {VK_ERROR_OUT_OF_DEVICE_MEMORY, "out of device memory"},
        {VK_ERROR_INITIALIZATION_FAILED, "the driver could not initialise it"},
        {VK_ERROR_DEVICE_LOST, "the device was lost, to a fault, a time-out or a reset"},
        {VK_ERROR_MEMORY_MAP_FAILED, "the memory could not be mapped"},
        {VK_ERROR_LAYER_NOT_PRESENT, "a layer that the environment asks for is not installed"},
        {VK_ERROR_INCOMPATIBLE_DRIVER, "no driver is installed that can be used"},
        {VK_ERROR_TOO_MANY_OBJECTS, "the driver's limit on such objects is reached"},
    };
    const char *meaning = "the driver gave no reason";
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].result == result)
            meaning = meanings[i].meaning;
    error_set("%s failed: %s (VkResult %d)", call, meaning, result);
}

static weft_status create_instance(PFN_vkGetInstanceProcAddr find) {
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    if (!create || !find(NULL, "vkEnumerateInstanceVersion"))
        return FAIL(WEFT_ERROR_UNAVAILABLE, "the Vulkan loader is older than 1.1; update it");
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "weft", .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    if (vulkan_check("vkCreateInstance", create(&info, NULL, &vulkan.instance)) != WEFT_OK)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s; " REMEDY, weft_last_error());
#define LOAD(name) vulkan.name = (PFN_vk##name)find(vulkan.instance, "vk" #name);
    VULKAN_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
    return WEFT_OK;
}

static weft_status load(void) {
    static const struct library_import entry = {"vkGetInstanceProcAddr"};
    PFN_vkGetInstanceProcAddr find;
    void *library = library_open(LIBRARY_FILE("vulkan", ".1"));
    if (!library || library_import(library, &entry, 1, &find))
        return FAIL(WEFT_ERROR_UNAVAILABLE, "no Vulkan loader was found (%s); " REMEDY,
                    library_error());
    return create_instance(find);
}

static void load_once(void) {
    generation = process_generation();
    if (load() != WEFT_OK)
        snprintf(load_failure, sizeof load_failure, "%s", weft_last_error());
}

weft_status vulkan_driver_get(const struct vulkan_driver **out_driver) {
    static struct once once = ONCE_INIT;
    once_run(&once, load_once);
    if (*load_failure)
        return FAIL(WEFT_ERROR_UNAVAILABLE, "%s", load_failure);
    if (generation != process_generation())
        return FAIL(WEFT_ERROR_UNAVAILABLE,
                    "Vulkan cannot be used in a process that was forked after its parent had "
                    "started Vulkan; use the CPU here, or start the process afresh");
    *out_driver = &vulkan;
    return WEFT_OK;
}

void vulkan_load_calls(const struct vulkan_driver *driver, VkDevice device,
                       struct vulkan_calls *calls) {
#define LOAD(name) calls->name = (PFN_vk##name)driver->GetDeviceProcAddr(device, "vk" #name);
    VULKAN_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
}
