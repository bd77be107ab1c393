#!/bin/sh
set -eu
/usr/bin/python3 -m mypy --strict --cache-dir "${BUILD:-build}/mypy" steps/shims/*.py steps/runners/shims/*.py \
    steps/languages/python/shims/*.py
