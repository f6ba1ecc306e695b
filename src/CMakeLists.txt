find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(weft_objects OBJECT ${sources})
set_target_properties(weft_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(weft_objects PRIVATE . ../include)
set_source_files_properties(base/version.c PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION_TEXT="${PROJECT_VERSION}")

# For tests, which reach below the public API.
add_library(weft_internal STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:weft_objects>)
target_include_directories(weft_internal PUBLIC . ../include)
target_link_libraries(weft_internal PUBLIC ${system_libraries})
