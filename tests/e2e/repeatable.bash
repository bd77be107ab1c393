# shellcheck shell=bash
# As $BASH_ENV, makes an example do the same every time. Bash reads it at the start of the
# example's script and of each step.

# The examples' noise, seeded by the iteration.
RANDOM=$((${BISECT_ITERATION:-0} * 61803))
export RAM_NOISE=${RAM_NOISES:-}/$((${BISECT_ITERATION:-0} % 256))

# A search that measures its costs takes another path when the machine is busy.
program=${BISECTOR:-bisector}
with_fixed_cost() {
    if [ "$1" = bisect ]; then "$program" "$@" --switch-cost 3; else "$program" "$@"; fi
}
export -n BISECTOR
BISECTOR=with_fixed_cost
