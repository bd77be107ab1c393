"""Reads the manual: its code blocks, the commands in them, and its links."""
import collections
import re

import yaml
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)(.*)\n((?s:.*?))^```$", re.M)
Block = collections.namedtuple("Block", "page line language notes text")
Command = collections.namedtuple("Command", "text status output")
# A commit's id, a duration, or a number in any notation.
FIGURE = re.compile(r"\b[0-9a-f]{7,40}\b|\b(?:[\d.]+(?:[nuµm]?s|m|h))+\b|"
                    r"[-+]?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?")


def blocks(*languages):
    return [Block(page.stem, text.count("\n", 0, found.start()) + 1, *found.groups())
            for page in PAGES for text in [page.read_text()]
            for found in FENCED.finditer(text) if found[1] in languages]


def label(block):
    return f"{block.page}:{block.line}"


def note(block, name):
    """The value of NAME=VALUE after the language on the block's opening line."""
    notes = dict(word.split("=") for word in block.notes.split())
    assert set(notes) <= {"exit", "output"}, label(block)
    return notes.get(name)


def commands(block):
    """Each command with the exit status and the lines of output that the block gives for it."""
    texts, outputs = [], []
    rest = iter(block.text.replace("\\\n", "").splitlines())
    for line in rest:
        if block.language == "console" and not line.startswith("$ "):
            outputs[-1:] = [[*output, line] for output in outputs[-1:]]
        elif line.strip():
            text = line.removeprefix("$ ")
            if opener := re.search(r"<<'(\w+)'|; do$", text):
                end = opener[1] or "done"
                text = "\n".join([text, *iter(rest.__next__, end), end])
            texts.append(text)
            outputs.append([])
    stated = note(block, "exit")
    statuses = map(int, stated.split(",")) if stated else [0] * len(texts)
    return [Command(*parts) for parts in zip(texts, statuses, outputs, strict=True)]


def shows(quoted, output, figures_may_differ):
    """Whether `output` has just the quoted lines. A line of three dots stands for any lines."""
    def plain(line):
        return " ".join(FIGURE.sub("0", line).split()) if figures_may_differ else line.rstrip()
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(plain(line)) + "\n"
                      for line in "\n".join(quoted).rstrip().splitlines())
    return re.fullmatch(pattern, "".join(f"{plain(line)}\n" for line in output.splitlines()))


def recipe(name):
    """The YAML block whose first line is a comment with this file name."""
    [text] = [block.text for block in blocks("yaml") if block.text.startswith(f"# {name}\n")]
    return yaml.safe_load(text)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub and GitLab make them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
