#!/bin/sh
# usage: make_reports.sh BISECTOR FOLDER     writes a small report of each kind, as seeds
set -eu
bisector=$1
seeds=$2
data=$(cd "$(dirname "$0")/../data" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Any verdict will do, but not an error.
make() {
    name=$1 command=$2
    shift 2
    "$bisector" "$command" --report "$work/$name" "$@" > log 2>&1 || [ $? != 254 ] || { cat log; exit 1; }
    cp "$name" "$seeds/"
}

cat > steps.yml << END
steps:
  - {class: build, cmd: printf '\\\\377\\\\0'}
  - class: macro
    iterations: 2
    steps: [{class: test, cmd: cp $data/results/junit.xml out, results: junit out}]
END
make cases.jsonl run --steps steps.yml -n 1
make run.xz run -n 2 -- echo hello
make run.gz run -n 2 -- false
make values.jsonl run -n 5 --measure 'x=(.+)' -- echo 5ms
make values.xz run -n 5 --measure 'x=(.+)' --metric x --baseline values.jsonl -- echo 6ms
make sweep.jsonl run -n 2 --sweep A=1,2 -- true
make baseline.jsonl run -n 2 --baseline run.xz -- false
make provoke.jsonl provoke --try naps,copies --sweep A=1,2 --max-runs 30 -- printenv BISECT_NAPS

for packed in "$data"/lisa/*.yml.gz; do
    gzip -dc "$packed" > "$seeds/$(basename "$packed" .gz)"
done

export GIT_CONFIG_GLOBAL=/dev/null
git init -q .
for number in 1 2 3; do
    echo $number > n
    printf 'def f(x: int):\n    y = x // %s\n    return y\n' $number > f$number.py
    git add n
    git -c user.name=test -c user.email=test@example.invalid commit -qm "Set $number"
done
make bisect.jsonl bisect HEAD~2 HEAD --max-runs 8 -- grep -qv 3 n
make outputs.jsonl transitions HEAD~2 HEAD -- cat n
make rates.jsonl transitions HEAD~2 HEAD --rates --max-runs 8 -- grep -qv 3 n
make metric.jsonl bisect HEAD~2 HEAD --metric time --max-runs 20 -- true
make levels.jsonl transitions HEAD~2 HEAD --metric n --measure 'n=(.+)' -- cat n
make compare.jsonl compare HEAD~2 HEAD -n 2 -- grep -qv 3 n
make diverge.jsonl diverge f1.py f2.py --function f --poi 2:y=2:y --time 1
printf 'a\nb\nc\n' > tests
# shellcheck disable=SC2016
make reduce.jsonl reduce --items tests -- sh -c '! grep -q a "$BISECT_ITEMS"'
# shellcheck disable=SC2016
make order.jsonl order --tests tests --victim c -- sh -c '! grep -q a "$BISECT_TESTS"'
