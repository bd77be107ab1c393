# libFuzzer targets, one for each fuzz_*.c. run.sh sets the compiler and flags that they need.
# In other builds they are only compiled, so that they keep up with the code and can be linted.
option(BISECTOR_FUZZ "Link the libFuzzer targets (needs clang)" OFF)

file(GLOB fuzzers CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fuzz_*.c)
foreach(source ${fuzzers})
    get_filename_component(name ${source} NAME_WE)
    if(BISECTOR_FUZZ)
        add_executable(${name} ${source} ${CMAKE_CURRENT_LIST_DIR}/interning.c)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT ${source})
    endif()
    target_link_libraries(${name} PRIVATE core)
endforeach()

if(BISECTOR_FUZZ)
    target_sources(fuzz_reports PRIVATE ${CMAKE_CURRENT_LIST_DIR}/json_mutator.c)
endif()
