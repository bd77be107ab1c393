#!/bin/bash
# Builds a small firmware, boots it in QEMU and tests it over the serial port, as
# docs/board-tutorial.md does by hand.
# Needs make, x86 gcc and binutils, and qemu-system-x86.
set -eu
# shellcheck source=examples/demo.sh
. "$(dirname "$0")/../demo.sh"

"$here/make-repository.sh" thermometer
cd thermometer

git checkout -q v1.0
expect 0 run --steps steps.yml -n 40 --quiet
git checkout -q v1.24
expect "0 1" run --steps steps.yml -n 10 --quiet
expect 1 run --resume -n 40 --quiet
expect 1 compare v1.0 v1.24
expect 0 bisect v1.0 v1.24 --steps steps.yml --confidence 99.9
