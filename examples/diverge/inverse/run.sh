#!/bin/sh
# Narrows a wrong modulus, point by point, to its assignment.
# shellcheck source=examples/diverge/common.sh
. "$(dirname "$0")/../common.sh"

sed 's/Re \* Re + Im \* Im/Re * Re * Im * Im/' complex.erl >faulty.erl
set -- complex.erl faulty.erl

diverge 1 "The results differ" "$@"
diverge 1 "So does the inverse" "$@" --poi 10:Inverse
diverge 1 "Its argument and the conjugate agree, though a later line raises" "$@" --poi 13:Z --poi 14:conjugate
diverge 1 "The modulus is where it starts" "$@" --poi 15:Re --poi 15:Im --poi 15:Modulus
