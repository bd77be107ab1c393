cmake_minimum_required(VERSION 3.20)
project(bisector VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Find what changed the failure rate of a noisy test")

option(BISECTOR_TESTS "Build the unit tests and benchmarks" OFF)
option(BISECTOR_WERROR "Treat warnings as errors" OFF)
option(BISECTOR_SANITIZE "Build with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 BISECTOR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${BISECTOR_WERROR}>:-Werror>)
if(BISECTOR_SANITIZE)
    add_compile_options(-g -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
# The versions are those of Ubuntu 22.04, the oldest system supported.
foreach(wanted glib-2.0>=2.72 jansson>=2.13 libgit2>=1.1 libcurl>=7.81 gsl yaml-0.1 liblzma expat zlib)
    string(REGEX REPLACE ">=.*" "" package ${wanted})
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${wanted})
    list(APPEND packages ${package})
endforeach()
# GLib then warns of calls that 2.72 lacks, and not of those that later versions deprecate.
add_compile_definitions(GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72)

include(CheckSymbolExists)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(posix_spawn_file_actions_addtcsetpgrp_np spawn.h HAS_GLIBC_2_35)
if(NOT HAS_GLIBC_2_35)
    message(FATAL_ERROR "bisector needs glibc 2.35 or later")
endif()

# Everything but main() is one library. tests/lint/includes.sh keeps its folders in layers.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c stats/*.c steps/*.c reports/*.c)
list(FILTER sources EXCLUDE REGEX "/shims/[^/]*$|/src/cli/main\\.c$")
add_library(core STATIC ${sources})
list(TRANSFORM packages PREPEND PkgConfig::)
target_link_libraries(core PUBLIC shims assets ${packages} m)

include(src/cmake/embed.cmake)
embed_files(shims steps/shims/* steps/runners/shims/* steps/languages/*/shims/*)
embed_module(shims naps_shim steps/conditions/shims/naps.c)
embed_files(assets reports/render/assets/*)

# src/questions/NAME/command.c and src/cli/cmd_NAME.c each define command_NAME, which becomes a row
# of the command table.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     src/cli/cmd_*.c src/questions/*/command.c)
list(TRANSFORM commands REPLACE "^(cli/cmd_|questions/)([a-z_]+).*" "COMMAND(command_\\2)")
list(SORT commands)
list(JOIN commands "\n" command_rows)
file(CONFIGURE OUTPUT generated/commands.inc CONTENT "${command_rows}\n")

add_executable(bisector src/cli/main.c)
target_link_libraries(bisector PRIVATE core)
include(src/cmake/package.cmake)

if(BISECTOR_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
