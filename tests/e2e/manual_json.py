"""Reads docs/json.md, the one place that lists the keys of each answer."""
import re

from conftest import ROOT

TEXT = (ROOT / "docs/json.md").read_text()


def listed_keys():
    """From each heading's commands to the keys in the first column of its table."""
    sections = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", TEXT, re.M)
    return {command: set(re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", body, re.M))))
            for heading, body in sections for command in heading.split(", ")}


def unlisted_keys(answer):
    listed = listed_keys()
    command = answer["kind"] + (" --metric" if isinstance(answer.get("metric"), dict) else "")
    return set(answer) - listed[command] - listed["Shared keys"]


def named_words():
    """Every key and value that the page names, however deep."""
    return set(re.findall(r"`([a-z][a-z0-9_-]*)`", TEXT))
