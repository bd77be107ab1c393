#!/bin/sh
set -eu
find src tests examples \( -name '*.sh' -o -name '*.bash' \) -exec shellcheck -x .ci/run {} +
