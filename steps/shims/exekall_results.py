"""Prints the results in an exekall VALUE_DB, one JSON object a line.

Unpickling runs code, so it happens here, in a child of the step's own Python, and only on a
database that the step has just written.
"""

import importlib
import json
import numbers
import os
import sys
from typing import Any, Dict, Iterator, List

TEXT_LIMIT = 16384
OUTCOMES = {"PASSED": "passed", "FAILED": "failed", "SKIPPED": "skipped"}


def class_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def is_bundle(value: object) -> bool:
    """LISA's ResultBundle, told by its shape so that LISA need not be importable."""
    return hasattr(getattr(value, "result", None), "name") and hasattr(value, "metrics")


def numbers_in(name: str, metric: object) -> Iterator[List[object]]:
    """LISA's TestMetric has `data` and `units`, and its data may be a dict of further metrics."""
    data = getattr(metric, "data", metric) if hasattr(metric, "units") else metric
    if isinstance(data, dict):
        for key, inner in data.items():
            yield from numbers_in(f"{name}/{key}", inner)
    elif isinstance(data, numbers.Real) and not isinstance(data, bool):
        yield [clean(name), str(data), clean(str(getattr(metric, "units", None) or ""))]


def describe_bundle(bundle: Any) -> Dict[str, Any]:
    metrics = "\n".join(f"{name}: {value}" for name, value in bundle.metrics.items())
    found = [row for name, value in bundle.metrics.items() for row in numbers_in(str(name), value)]
    outcome = OUTCOMES.get(bundle.result.name, "undecided")
    return {"outcome": outcome, "message": metrics, "metrics": found}


def describe_exception(raiser: Any) -> Dict[str, Any]:
    exception = raiser.excep
    if is_bundle(exception):
        return describe_bundle(exception)
    return {
        "outcome": "error",
        "message": f"{type(exception).__name__}: {exception}",
        "types": [class_name(cls) for cls in type(exception).__mro__[:-1]],
        "text": raiser.excep_tb,
    }


def describe(root: Any, no_value: object) -> Dict[str, Any]:
    raisers = root.get_excep()
    if raisers:
        return describe_exception(raisers[0])
    if root.value is no_value:
        return {"outcome": "error", "message": "exekall could not store its value or exception"}
    if is_bundle(root.value):
        return describe_bundle(root.value)
    return {"outcome": "passed" if root.value else "failed", "message": str(root.value)}


def clean(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value[:TEXT_LIMIT].replace("\0", " ").encode(errors="replace").decode()


def main() -> None:
    # Modules that the database imports may print.
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    no_value = importlib.import_module("exekall.utils").NoValue
    database = importlib.import_module("exekall.engine").ValueDB.from_path(sys.argv[1])
    cases = [
        dict(describe(root, no_value), name=root.get_id(qual=False), uuid=root.uuid)
        for root in database.get_roots()
    ]
    with out:
        for case in sorted(cases, key=lambda case: str(case["name"])):
            print(json.dumps({key: clean(value) for key, value in case.items()}), file=out)


if __name__ == "__main__":
    sys.tracebacklimit = 0
    main()
