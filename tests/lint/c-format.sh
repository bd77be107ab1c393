#!/bin/sh
set -eu
find src stats steps reports tests examples -name '*.[ch]' -exec clang-format --dry-run -Werror {} +
