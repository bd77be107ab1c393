#!/bin/bash
# Usage: make-repository.sh FOLDER
# Makes the firmware's history, from the tag v1.0 to v1.24, and puts the rig's two files beside it.
# One commit does not build. A later one stops clearing .bss, so the self-test fails on about four
# boots in ten: those where RAM came up badly.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir "$1"
cd "$1"
git init -q
git config user.name Example
git config user.email example@example.org
git config commit.gpgSign false

cp "$here"/firmware/* .
printf '%s\n' '*.o' firmware.bin board/ >.gitignore
git add -A
git commit -qm "Add the thermometer firmware"
git tag v1.0
for version in $(seq 1 24); do
    sed -i "s/thermometer 1\.[0-9]*/thermometer 1.$version/" main.c
    case $version in
    9) sed -i 's/^static void send(/static void emit(/' main.c && subject="Rename send()" ;;
    10) sed -i 's/^static void emit(/static void send(/' main.c && subject="Fix the build" ;;
    15) sed -i '/clear \.bss/d' start.S && subject="Boot faster" ;;
    *) subject="Release 1.$version" ;;
    esac
    git commit -qam "$subject"
done
git tag v1.24
cp "$here/rig.sh" "$here/steps.yml" .
