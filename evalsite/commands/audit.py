"""`counterproof audit`: recheck a bundle, with no database."""

import argparse
import json
import os
import sys
from pathlib import Path

from tqdm import tqdm

from evalsite.audit.checking import telling
from evalsite.audit.checking.auditing import Audit, Options, audit
from evalsite.audit.reporting.rendering import html_of
from solver.errors import InputError

MOST_WORKERS = 8
LOG_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", type=Path, metavar="DIR", help="a bundle's folder, or its zip")
    parser.add_argument(
        "--head",
        metavar="HASH",
        help="the 64-digit hash of the log's last entry, from a source outside the bundle",
    )
    parser.add_argument(
        "--solve",
        action="store_true",
        help="give each proof that has no certificate the protocol's whole time limit",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="if it passes, write the rechecked report here"
    )
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        default=min(os.cpu_count() or 1, MOST_WORKERS),
        help="processes for a long audit (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    found = _audit(arguments)
    if arguments.json:
        print(json.dumps(telling.document_of(found, arguments.head), indent=2))
    else:
        text, encoding = "\n".join(telling.lines_of(found, arguments.head)), sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    if arguments.report and found.passed:
        _write_report(found, arguments.report)
    return 0 if found.passed else 1


def _audit(arguments: argparse.Namespace) -> Audit:
    # A protocol can name a language model on the hub. Only a copy that is here already is used.
    os.environ["HF_HUB_OFFLINE"] = "1"
    interval = 0.2 if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(desc="Auditing", unit="case", mininterval=interval, delay=interval, leave=False) as bar:

        def show(done: int, cases: int) -> None:
            bar.total = cases
            bar.update(done - bar.n)

        options = Options(arguments.head, arguments.solve, arguments.workers, _announce, show)
        return audit(arguments.bundle, options)


def _announce(step: str) -> None:
    """Only to a person who is waiting. A log gets the bar, and only from a long audit."""
    if sys.stderr.isatty():
        print(step, file=sys.stderr, flush=True)


def _write_report(found: Audit, path: Path) -> None:
    assert found.report and found.protocol, "it passed"
    try:
        path.write_bytes(html_of(found.report, found.protocol).encode())
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None
