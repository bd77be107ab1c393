#!/bin/sh
# clang-tidy, with the flags of $BUILD, on the program and its tests.
set -eu
log=${BUILD:-build}/clang-tidy.log
status=0
find src stats steps reports tests -name '*.c' -not -path 'tests/data/*' -print0 |
    xargs -0 -P "$(nproc)" -n 8 clang-tidy --quiet -p "${BUILD:-build}" > "$log" 2>&1 || status=1
sed '/ warnings\{0,1\} generated\.$/d' "$log"
exit $status
