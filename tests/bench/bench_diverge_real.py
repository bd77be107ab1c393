#!/usr/bin/env python3
"""Runs `bisector diverge` on real bug fixes and refactorings, each against its parent commit.

usage: bench_diverge_real.py BISECTOR FOLDER [--seed N] [--only COMMIT...]

FOLDER holds a clone of each project, under the project's name. No types or examples are given.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile

PARSED = " --constructor cJSON_Parse"
UTILS = " --cflags cJSON.c"
# Project, file, commit, function and flags.
FIXES = [
    ("cJSON", "cJSON_Utils.c", "74e1ff4", "decode_array_index_from_pointer"),
    ("cJSON", "cJSON.c", "d6d5449", "cJSON_SetValuestring" + PARSED),
    ("cJSON", "cJSON.c", "3ef4e4e", "cJSON_ParseWithLength"),
    ("cJSON", "cJSON.c", "f66cbab", "cJSON_InsertItemInArray" + PARSED),
    ("cJSON", "cJSON.c", "766dd9d", "cJSON_ReplaceItemViaPointer" + PARSED),
    ("cJSON", "cJSON.c", "d321fa9", "cJSON_PrintUnformatted" + PARSED),
    ("utf8.h", "utf8.h", "03be78a", "utf8ncpy"),
    ("utf8.h", "utf8.h", "963d7cb", "utf8nvalid"),
    ("utf8.h", "utf8.h", "ce48f0e", "utf8ncat"),
    ("utf8.h", "utf8.h", "0f7e5c2", "utf8ncasecmp"),
    ("utf8.h", "utf8.h", "e1a32b4", "utf8spn"),
    ("utf8.h", "utf8.h", "bc12ec1", "utf8cspn"),
    ("utf8.h", "utf8.h", "6414d20", "utf8casecmp"),
    ("utf8.h", "utf8.h", "fe4c87e", "utf8str"),
    ("humanize", "src/humanize/filesize.py", "823ad60", "naturalsize"),
    ("humanize", "src/humanize/filesize.py", "11e62ee", "naturalsize"),
    ("humanize", "src/humanize/filesize.py", "33119c0", "naturalsize"),
    ("humanize", "src/humanize/number.py", "8705e29", "intword"),
    ("more-itertools", "more_itertools/more.py", "f51a53b", "interleave_evenly"),
    ("more-itertools", "more_itertools/more.py", "edb3346", "numeric_range.__reversed__"),
    ("more-itertools", "more_itertools/more.py", "cf186b5", "product_index"),
    ("more-itertools", "more_itertools/more.py", "cca3294", "last"),
    ("boltons", "boltons/iterutils.py", "ead236e", "backoff_iter"),
    ("boltons", "boltons/strutils.py", "1e61524", "singularize"),
    ("boltons", "boltons/iterutils.py", "4aa77cd", "split_iter"),
    ("boltons", "boltons/strutils.py", "766b554", "bytes2human"),
    ("validators", "src/validators/mac_address.py", "402b351", "mac_address"),
    ("validators", "src/validators/uri.py", "d6241fc", "uri"),
    ("validators", "src/validators/email.py", "25fcef0", "email"),
    ("validators", "src/validators/ip_address.py", "7c0e605", "_check_private_ip"),
]
# Chosen after the generators were tuned on those.
LATER_FIXES = [
    ("inflection", "inflection.py", "e32443b", "titleize"),
    ("inflection", "inflection.py", "1969b3a", "pluralize"),
    ("toolz", "toolz/itertoolz.py", "5a7e078", "partition_all"),
    ("sds", "sds.c", "6fa721c", "sdsnewlen"),
    ("python-slugify", "slugify/slugify.py", "0c9b8e0", "slugify"),
    ("parson", "parson.c", "3c4ee26", "json_object_clear"),
    ("parson", "parson.c", "f1bb6e7", "json_object_dotset_value"),
    ("packaging", "src/packaging/utils.py", "ba17fcea", "is_normalized_name"),
    ("packaging", "src/packaging/utils.py", "84833cc1", "parse_sdist_filename"),
]
REFACTORINGS = [
    ("cJSON", "cJSON_Utils.c", "7bf62ff", "cJSONUtils_SortList" + UTILS),
    ("cJSON", "cJSON_Utils.c", "63db67b", "cJSONUtils_Compare" + UTILS),
    ("cJSON", "cJSON.c", "744e473", "cJSON_Compare" + PARSED),
    ("utf8.h", "utf8.h", "489e433", "utf8casecmp"),
    ("humanize", "src/humanize/time.py", "56ffcc8", "naturaldelta"),
    ("humanize", "src/humanize/filesize.py", "a0bb67a", "naturalsize"),
    ("humanize", "src/humanize/number.py", "e64ad9e", "_format_not_finite"),
    ("humanize", "src/humanize/number.py", "4c76d35", "intword"),
    ("more-itertools", "more_itertools/recipes.py", "fa3b62e", "nth_combination"),
    ("boltons", "boltons/iterutils.py", "03c8a66", "same"),
]


def outcome(options, project, path, commit, words):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [options.bisector, "diverge", f"{commit}~:{path}", f"{commit}:{path}", "-q", "--format",
             "json", "--report", f"{folder}/r", "--seed", options.seed, *options.flags.split(),
             "-f", *words.split()],
            cwd=os.path.join(options.folder, project), capture_output=True, text=True)
    answer = json.loads(done.stdout or '{"outcome": "error", "cases": 0, "examples": []}')
    found = [f"{e['kind']} in case {e['case']}: {e['call'][:90]}" for e in answer["examples"][:1]]
    print(project, commit, answer["outcome"], answer["cases"], *found, done.stderr.strip()[:300],
          flush=True)
    return answer["outcome"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bisector", type=os.path.abspath)
    parser.add_argument("folder")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--flags", default="")
    parser.add_argument("--only", nargs="*")
    options = parser.parse_args()
    fixes, quiet = ([outcome(options, *case) for case in cases
                     if not options.only or case[2] in options.only]
                    for cases in (FIXES + LATER_FIXES, REFACTORINGS))
    print(f"fixes: {fixes.count('mismatch')} of {len(fixes)} found (target 80%), "
          f"{fixes.count('same')} called the same (target 0)")
    print(f"refactorings: {quiet.count('mismatch')} of {len(quiet)} with a mismatch (target 0), "
          f"{quiet.count('same')} called the same")
    return int(fixes.count("mismatch") < 0.8 * len(fixes) or "same" in fixes or "mismatch" in quiet)


if __name__ == "__main__":
    sys.exit(main())
