"""The page on method names files and tests, which must not be renamed from under it."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
ROWS = [
    line.strip("| ").split(" | ")
    for line in (ROOT / "docs/method.md").read_text().splitlines()
    if line.startswith("| ") and not line.startswith("| Requirement |")
]


def named_in(column):
    cells = [re.findall("`([^`]+)`", row[column]) for row in ROWS]
    assert cells and all(cells), "every requirement needs a file and a test"
    return {name for cell in cells for name in cell}


def is_a_test(name):
    file, function = name.split("::")
    path = ROOT / "tests" / file
    return path.is_file() and f"\ndef {function}(" in path.read_text()


def test_every_file_that_it_names_exists():
    assert [name for name in named_in(1) if not (ROOT / name).is_file()] == []


def test_every_test_that_it_names_exists():
    assert [name for name in named_in(2) if not is_a_test(name)] == []
