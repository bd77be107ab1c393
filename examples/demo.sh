# shellcheck shell=bash
# What the examples that make a repository share. It moves to a temporary folder, and leaves the
# example's own in $here.

bisector=${BISECTOR:-bisector}
# shellcheck disable=SC2034 # the examples use it
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

new_repository() {
    git init -q
    git config user.name Example
    git config user.email example@example.org
    git config commit.gpgSign false
}

commit() {
    git add -A
    git commit -qm "$1"
}

# expect STATUSES ARG...: shows and runs a command, which must exit with one of those statuses.
expect() {
    local wanted=$1 status=0
    shift
    printf '\n$ bisector %s\n' "$*"
    "$bisector" "$@" || status=$?
    if [[ " $wanted " != *" $status "* ]]; then
        echo "bisector exited $status, where $wanted was expected" >&2
        exit 1
    fi
}
