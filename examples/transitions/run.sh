#!/bin/bash
# Makes a repository in which a test breaks, breaks in another way, and is mended with a new
# result. Its output has a time, a process id and a duration. Finds all three commits.
set -eu
# shellcheck source=examples/demo.sh
. "$(dirname "$0")/../demo.sh"

new_repository
cat >test.sh <<'END'
echo "$(date '+%F %T') worker $$ started"
result=$(cat result)
echo "$result in 0.${RANDOM}s"
[[ $result == *passed ]]
END
echo "12 passed" >result
commit "Add a test"
git tag old
for change in $(seq 1 60); do
    echo "Change $change" >>notes
    case $change in
    17) echo "parse failed: unexpected token" >result && commit "Rewrite the lexer" ;;
    21) echo "parse failed: stack overflow" >result && commit "Make the parser recursive" ;;
    44) echo "13 passed" >result && commit "Limit the depth" ;;
    *) commit "Change $change" ;;
    esac
done

expect 0 transitions old HEAD --quiet -- bash test.sh
