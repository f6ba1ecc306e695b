find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_program(WEFT_PYTHON python3 DOC "A Python with pytest and NumPy, for the tool's tests")

# Tests keep out of the user's own cache. CUDA's driver maps memory in ASan's shadow gap.
function(weft_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache WEFT=$<TARGET_FILE:weft_tool>
                  ASAN_OPTIONS=protect_shadow_gap=0 PYTHONDONTWRITEBYTECODE=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC weft_internal ${CMOCKA_LIBRARY})

# Each LAYER/test_NAME.c is one cmocka program, run as the test LAYER_NAME.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(program ${programs})
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name ${program})
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE test_support)
  weft_add_test(${name} ${name})
endforeach()

# Each cli/test_NAME.py is run by pytest as the test cli_NAME, with the tool's path in $WEFT.
execute_process(COMMAND ${WEFT_PYTHON} -c "import numpy, pytest" RESULT_VARIABLE python_lacks
                OUTPUT_QUIET ERROR_QUIET)
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE ".*/test_(.*)\\.py$" "cli_\\1" name ${script})
  if(python_lacks)
    weft_add_test(${name} ${CMAKE_COMMAND} -E echo "SKIPPED ${name}: it needs pytest and NumPy")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
  else()
    weft_add_test(${name} ${WEFT_PYTHON} -m pytest -q -rfEs -p no:cacheprovider ${script})
  endif()
endforeach()

foreach(example ${examples})
  weft_add_test(${example} ${example})
endforeach()

# A sanitizer adds symbols of its own, and Apple's nm has other options.
if(NOT WEFT_SANITIZE AND NOT APPLE)
  weft_add_test(project_symbols ${CMAKE_CURRENT_SOURCE_DIR}/project/symbols.sh ${CMAKE_NM}
                ${PROJECT_SOURCE_DIR}/include $<TARGET_FILE:weft_static> $<TARGET_FILE:weft_shared>)
endif()
