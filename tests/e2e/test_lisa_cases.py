"""Black-box cases that LISA's bisector passes."""
import json

import pytest
from conftest import ROOT, lines, with_enough_time, write

CASES = json.loads((ROOT / "tests/data/lisa_cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_lisa_case(bisector, case):
    def attempt(seconds):
        """$LIMIT in a case stands for a time limit that must not strike before its step begins."""
        filled = json.loads(json.dumps(case).replace("$LIMIT", str(seconds)))
        if filled["steps"] is not None:
            write("steps.yml", filled["steps"])
        return [bisector(*args).returncode for args in filled["commands"]]

    exits = with_enough_time(attempt, lambda _: "$LIMIT" not in str(case) or lines("trace.txt"))
    assert exits == case["exits"]
    assert lines("trace.txt") == case["trace"].splitlines()
