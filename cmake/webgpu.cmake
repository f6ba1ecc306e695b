# Sets WEFT_HAS_WEBGPU if WEFT_WEBGPU_HEADERS holds the headers of wgpu-native 27. They name no
# release, so it is known by one member that came with it and one that went after it.
find_path(WEFT_WEBGPU_HEADERS wgpu.h HINTS ENV CONDA_PREFIX PATH_SUFFIXES include webgpu include/webgpu
          DOC "The folder with wgpu-native's wgpu.h and webgpu.h")
set(WEFT_HAS_WEBGPU FALSE)
if(EXISTS ${WEFT_WEBGPU_HEADERS}/wgpu.h AND EXISTS ${WEFT_WEBGPU_HEADERS}/webgpu.h)
  file(STRINGS ${WEFT_WEBGPU_HEADERS}/wgpu.h came REGEX " dx12PresentationSystem;")
  file(STRINGS ${WEFT_WEBGPU_HEADERS}/wgpu.h went REGEX " maxPushConstantSize;")
  if(came AND went)
    set(WEFT_HAS_WEBGPU TRUE)
  else()
    message(WARNING "${WEFT_WEBGPU_HEADERS}/wgpu.h is not of wgpu-native 27: WebGPU is left out")
  endif()
endif()
