find_package(Threads REQUIRED)

# The loops that must be timed with no Python in them. They call weft as any program would, and take
# from src/ only the declarations of the drivers.
add_library(weft_probes MODULE EXCLUDE_FROM_ALL probes/bare_cuda.c probes/host_copy.c probes/loops.c)
target_include_directories(weft_probes PRIVATE ../src)
target_link_libraries(weft_probes PRIVATE weft_shared Threads::Threads ${CMAKE_DL_LIBS})
if(WEFT_VULKAN_HEADERS)
  target_sources(weft_probes PRIVATE probes/bare_vulkan.c)
  target_include_directories(weft_probes SYSTEM PRIVATE ${WEFT_VULKAN_HEADERS})
endif()
