#!/bin/bash
# Finds the commit that made the firmware of ../board slower to boot. No test fails on any commit.
# Needs make, x86 gcc and binutils, and qemu-system-x86.
set -eu
# shellcheck source=examples/demo.sh
. "$(dirname "$0")/../demo.sh"

new_repository
cp "$here"/../board/firmware/* .
commit "Add the thermometer firmware"
git tag old
wait_loop='for (unsigned long i = 0; i < 10000000; i++) port_read(UART_STATUS);'
for version in $(seq 1 12); do
    sed -i "s/thermometer 1\.[0-9]*/thermometer 1.$version/" main.c
    case $version in
    8) sed -i "/send(BANNER/i\\    $wait_loop" main.c && commit "Let the sensor settle" ;;
    *) commit "Release 1.$version" ;;
    esac
done
git tag new
cp "$here/../board/rig.sh" "$here/../board/steps.yml" .

# Every step's time is kept, so there is nothing to set up: the step is called "reboot".
expect 0 run --steps steps.yml -n 5 --metric reboot.time --quiet
expect 0 bisect old new --steps steps.yml --metric reboot.time --confidence 99.9 --quiet
