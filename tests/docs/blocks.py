"""The manual's pages and their fenced blocks."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
README, EXAMPLES = ROOT / "README.md", ROOT / "examples/README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, ROOT / "CONTRIBUTING.md", EXAMPLES, *DOCS]
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)

# Languages in which nothing here can run: a program's output, a proxy's settings, and other tools' input.
ONLY_SHOWN = {"text", "nginx", "julia", "lisp", "mermaid"}

# A block that holds one of these is not run, and the arguments of its commands are only parsed.
NOT_RUN = {
    "scripts/": "it installs the project, or runs these very tests",
    "pip install": "it installs",
    "docker compose": "it needs a Docker engine",
    "python -m benchmarks.": "a benchmark takes minutes, and needs the reference data",
    "counterproof web": "it serves until it is stopped, as in tests/evalsite/operations/",
    "postgres://": "it names a database elsewhere",
    "s3://": "it names a bucket elsewhere",
    "# solver/": "tests/test_extending.py runs these modules",
    "from autoattack import": "AutoAttack is no dependency",
}


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{name_of(self.page)}:{self.line}"

    @property
    def is_excused(self):
        return any(marker in self.text for marker in NOT_RUN)

    def commands(self):
        """The words of each simple command in a shell block, without its comment."""
        for line in self.text.replace("\\\n", " ").splitlines():
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = []
            for word in [*lexer, ";"]:
                if word.strip(lexer.punctuation_chars):
                    words.append(word)
                elif words:
                    yield words
                    words = []


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_of(page):
    text = page.read_text()
    return [
        Block(page, text.count("\n", 0, found.start()) + 1, found[2], textwrap.dedent(found[3]))
        for found in FENCE.finditer(text)
    ]


def prose_of(page):
    return FENCE.sub("", page.read_text())


BLOCKS = [block for page in PAGES for block in blocks_of(page)]
