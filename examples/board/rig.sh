#!/bin/bash
# The lab: one QEMU board with a flash chip, a power switch and a serial line, kept in ./board.
# Usage: rig.sh flash IMAGE | on | off | send TEXT
set -eu
mkdir -p board

read_line() {
    head -n 1 board/serial.out
}

power_off() {
    if [ -s board/pid ]; then
        kill "$(cat board/pid)" 2>/dev/null || true
    fi
    rm -f board/pid board/serial.in board/serial.out
}

power_on() {
    mkfifo board/serial.in board/serial.out
    # Real RAM comes up holding noise, where an emulator's holds zeros.
    head -c 65536 "${RAM_NOISE:-/dev/urandom}" >board/ram
    timeout 60 qemu-system-i386 -machine isapc -m 2 -nodefaults -display none \
        -bios board/flash -device loader,file=board/ram,addr=0x10000,force-raw=on \
        -serial pipe:board/serial &
    echo $! >board/pid
    read_line | grep ready
}

case $1 in
flash) cp "$2" board/flash ;;
on) power_off && power_on ;;
off) power_off ;;
send) printf %s "$2" >board/serial.in && read_line ;;
*) echo "unknown command: $1" >&2 && exit 2 ;;
esac
