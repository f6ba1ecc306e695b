cmake_minimum_required(VERSION 3.18)
project(weft VERSION 0.1.0 LANGUAGES C)

option(WEFT_TESTS "Build the tests (needs cmocka)" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -ffp-contract=off)
if(WEFT_WERROR)
  add_compile_options(-Werror)
endif()
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

include(cmake/webgpu.cmake)
add_subdirectory(src)

# The tool and the examples see only the public headers.
file(GLOB tool_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(weft_tool ${tool_sources})
set_target_properties(weft_tool PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_tool PRIVATE weft_static)

file(GLOB example_sources CONFIGURE_DEPENDS examples/*.c)
foreach(source ${example_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name}
                                                   RUNTIME_OUTPUT_DIRECTORY examples)
  target_link_libraries(example_${name} PRIVATE weft_shared m)
  list(APPEND examples example_${name})
endforeach()

add_subdirectory(bench)
if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
