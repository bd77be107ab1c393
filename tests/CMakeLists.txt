pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Simulated rigs and other code that tests and benchmarks share.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(support STATIC ${support_sources})
target_link_libraries(support PUBLIC core)
target_compile_definitions(support PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS test_*.c)
list(FILTER unit_tests EXCLUDE REGEX "/tests/(e2e|data)/")
foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support PkgConfig::cmocka)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/bench_*.c)
foreach(source ${benchmarks})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE support)
endforeach()

include(fuzz/fuzz.cmake OPTIONAL)
