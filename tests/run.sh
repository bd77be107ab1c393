#!/bin/sh
# On Debian: installs what the tests need, and runs them.
# usage: run.sh [STAGE...]     stages: plain lint sanitized fuzz (all of them by default),
#                              or quick: a sample of plain and lint, in under two minutes
set -eu
cd "$(dirname "$0")/.."
jobs=$(nproc)

build() {
    folder=$1
    shift
    cmake -S . -B "$folder" -G Ninja -DBISECTOR_TESTS=ON -DBISECTOR_WERROR=ON "$@" > /dev/null
    cmake --build "$folder" -j "$jobs"
}

# usage: test_build FOLDER [PYTEST-FLAG...]
test_build() {
    folder=$1
    shift
    ctest --test-dir "$folder" -j "$jobs" --output-on-failure
    # Debian's Python, which has Debian's packages, whatever comes first in PATH.
    BISECTOR=$PWD/$folder/bisector /usr/bin/python3 -m pytest -q -n "$jobs" tests/e2e "$@"
}

lint() {
    for check; do
        echo "$check"
        BUILD=build-tests "$check"
    done
}

# For programs that Debian lacks. Only the program goes in PATH, and not what comes with it.
provide() {
    command -v micromamba > /dev/null || return 0
    tools=$PWD/build-tools
    mkdir -p "$tools/bin"
    for name; do
        [ -x "$tools/$name/bin/$name" ] ||
            micromamba create -qy -p "$tools/$name" -c conda-forge "$name"
        ln -sf "../$name/bin/$name" "$tools/bin/$name"
    done
    PATH=$tools/bin:$PATH
}

[ $# -gt 0 ] || set -- plain lint sanitized fuzz
if [ "$*" = quick ]; then
    tests/packages/install.sh tests/packages/build.txt tests/packages/quick.txt
else
    tests/packages/install.sh tests/packages/*.txt
    provide west geckodriver
fi
for stage; do
    echo "== $stage"
    case $stage in
    quick)
        lint tests/lint/c-format.sh tests/lint/includes.sh tests/lint/python-style.sh \
            tests/lint/shell.sh
        build build-tests
        test_build build-tests --quick
        ;;
    plain)
        build build-tests
        test_build build-tests
        ;;
    lint)
        build build-tests
        lint tests/lint/*.sh
        ;;
    sanitized)
        build build-asan -DBISECTOR_SANITIZE=ON
        # GLib's own allocator would hide overruns and leaks.
        (export BISECTOR_SANITIZED=1 G_SLICE=always-malloc G_DEBUG=fatal-criticals &&
            test_build build-asan)
        ;;
    fuzz) tests/fuzz/run.sh ;;
    *)
        echo "unknown stage: $stage" >&2
        exit 2
        ;;
    esac
done
