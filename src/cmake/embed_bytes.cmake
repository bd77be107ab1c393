# cmake -DNAME=name -DFROM=file -DTO=file.c -P embed_bytes.cmake
file(READ ${FROM} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${TO} "#include <stddef.h>\nconst unsigned char ${NAME}_bytes[] = {${bytes}};\n"
                 "const size_t ${NAME}_size = sizeof ${NAME}_bytes;\n")
