#!/bin/bash
# Makes a repository in which one commit of 40 turns a test that fails 2% of the time into one
# that fails 35% of the time. Runs both ends, compares them, and finds the commit.
set -eu
# shellcheck source=examples/demo.sh
. "$(dirname "$0")/../demo.sh"

new_repository
echo 98 >timeout-ms
cat >test.sh <<'END'
read -r limit <timeout-ms
reply=$((RANDOM % 100))
echo "the reply took $reply ms, and the limit is $limit ms"
[ "$reply" -lt "$limit" ]
END
cat >steps.yml <<'END'
steps:
  - class: test
    name: request
    cmd: . ./test.sh
END
commit "Add a test"
git tag old
for change in $(seq 1 40); do
    echo "Change $change" >>notes
    if [ "$change" = 27 ]; then
        echo 65 >timeout-ms
        commit "Shorten the timeout"
    else
        commit "Update the notes"
    fi
done
git tag new

git checkout -q old
expect "0 1" run --steps steps.yml -n 100 --quiet
git checkout -q new
expect 1 run --steps steps.yml -n 100 --quiet
expect 1 compare old new
expect 0 bisect old new --steps steps.yml --confidence 99.9 --quiet
