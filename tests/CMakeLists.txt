find_library(CMOCKA_LIBRARY cmocka REQUIRED)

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
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=${CMAKE_BINARY_DIR}/test-cache)
endforeach()
