# embed_files(NAME GLOB...) makes a library with every file that matches compiled in, so the
# program needs nothing beside it. "generated/NAME.h" declares
#     const char *NAME_file(const char *name);
# which returns a file's text, or NULL.
function(embed_files name)
    file(GLOB files CONFIGURE_DEPENDS LIST_DIRECTORIES false ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    set(body "")
    foreach(path ${files})
        get_filename_component(file ${path} NAME)
        file(READ ${path} hex HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
        string(APPEND body "    if (strcmp(name, \"${file}\") == 0)\n        return \"${bytes}\";\n")
    endforeach()
    set(declaration "const char *${name}_file(const char *name)")
    file(CONFIGURE OUTPUT generated/${name}.h CONTENT "#pragma once\n${declaration};\n")
    file(CONFIGURE OUTPUT generated/${name}.c CONTENT
         "#include <string.h>\n${declaration}\n{\n    (void)name;\n${body}    return NULL;\n}\n")
    add_library(${name} STATIC ${PROJECT_BINARY_DIR}/generated/${name}.c)
endfunction()

# embed_module(LIBRARY NAME SOURCE) builds a shared object, and adds it to the library as NAME_bytes
# and NAME_size. It is loaded into users' programs, so it gets none of our sanitizers.
function(embed_module library name source)
    add_library(${name} MODULE ${source})
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all -s)
    set(embedded ${PROJECT_BINARY_DIR}/generated/${name}.c)
    add_custom_command(OUTPUT ${embedded} DEPENDS ${name}
                       COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DFROM=$<TARGET_FILE:${name}>
                               -DTO=${embedded} -P ${PROJECT_SOURCE_DIR}/src/cmake/embed_bytes.cmake)
    target_sources(${library} PRIVATE ${embedded})
endfunction()
