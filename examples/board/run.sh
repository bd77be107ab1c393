#!/bin/bash
# Builds a small firmware, boots it in QEMU and tests it over the serial port. One commit stops
# clearing .bss, so the self-test fails on about four boots in ten: those where RAM came up badly.
# Needs make, x86 gcc and binutils, and qemu-system-x86.
set -eu
# shellcheck source=examples/demo.sh
. "$(dirname "$0")/../demo.sh"

new_repository
cp "$here"/firmware/* .
commit "Add the thermometer firmware"
git tag old
for version in $(seq 1 24); do
    sed -i "s/thermometer 1\.[0-9]*/thermometer 1.$version/" main.c
    case $version in
    9) sed -i 's/^static void send(/static void emit(/' main.c && commit "Rename send()" ;;
    10) sed -i 's/^static void emit(/static void send(/' main.c && commit "Fix the build" ;;
    15) sed -i '/clear \.bss/d' start.S && commit "Boot faster" ;;
    *) commit "Release 1.$version" ;;
    esac
done
git tag new
cp "$here/rig.sh" "$here/steps.yml" .

git checkout -q old
expect 0 run --steps steps.yml -n 40 --quiet
git checkout -q new
expect "0 1" run --steps steps.yml -n 10 --quiet
expect 1 run --resume -n 40 --quiet
expect 1 compare old new
expect 0 bisect old new --steps steps.yml --confidence 99.9
