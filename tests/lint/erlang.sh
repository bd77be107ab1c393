#!/bin/sh
# Every function of the Erlang adapter has a -spec, and nothing draws a warning.
set -eu
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
erlc -Werror +warn_missing_spec_all +warn_export_vars +warn_unused_import +warn_untyped_record \
    -o "$out" steps/languages/erlang/shims/*.erl
erlc -Werror -o "$out" examples/diverge/*/*.erl
