"""An audit's result, in words and as plain data."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from evalsite.audit.checking import rounding
from evalsite.audit.checking.account import MOST_OF_A_KIND, Kind, printable
from evalsite.audit.checking.auditing import Audit
from evalsite.campaigns.words.wording import counted

FORMAT = 1
UNANCHORED = (
    "Someone who rewrote the evidence and the whole log to match would not be caught. To rule that out, get the "
    "head from elsewhere and give it as --head."
)
VOUCHED = "The head that you gave vouches for this log."
PARTLY_VOUCHED = (
    "The head that you gave vouches for the evidence, but for no later entry, such as a sign-off."
)
MEANING = (
    "The figures follow from the evidence, given what is taken on trust. That says nothing of other threats or "
    "other data, and a case that is only unbroken may still have a counterexample."
)
ADVICE = {
    "FAILED": (
        "Do not rely on this bundle's report. Start with the first problem, which may be the cause of the others. "
        "If the bundle may have been damaged on its way to you, ask for a new copy."
    ),
    "NOT CHECKED": (
        "The system could not be run here, so the report is neither confirmed nor refuted. If a plug-in or an "
        "extra is named above, install it and audit again."
    ),
}


def lines_of(found: Audit, head: str | None) -> Iterator[str]:
    yield from _passed(found) if found.passed else _failed(found)
    yield from _section("Notes", _notes(found))
    yield f"\nLog head: {printable(found.head or 'unknown')}\n"
    yield from _conclusion(found, head)


def document_of(found: Audit, head: str | None) -> dict[str, Any]:
    account = found.account
    return {
        "format": FORMAT,
        "passed": found.passed,
        "head": found.head,
        "head_given": head,
        "problem_count": account.wrong.total(),
        "problems": list(map(asdict, account.problems)),
        "ties": list(map(asdict, account.ties)),
        "counts": {name: int(count) for name, count in sorted(account.counts.items()) if count},
        "on_trust": list(_on_trust(found)) if found.report else [],
        "notes": account.notes,
        **{
            key: found.report and found.report[key]
            for key in ("opening", "version", "states", "robust_accuracy")
        },
    }


def _conclusion(found: Audit, head: str | None) -> Iterator[str]:
    """The verdict again, since a long list pushes the first line off the screen."""
    if not found.passed:
        yield f"{_refusal(found)}. {ADVICE[_refusal(found)]}"
    elif head is None:
        yield from (f"PASSED, with no head to check the log against. {MEANING}", UNANCHORED)
    else:
        yield from (f"PASSED. {MEANING}", VOUCHED if head.strip().lower() == found.head else PARTLY_VOUCHED)


def _refusal(found: Audit) -> str:
    return "NOT CHECKED" if set(+found.account.wrong) == {Kind.UNCHECKED} else "FAILED"


def _passed(found: Audit) -> Iterator[str]:
    assert found.report, "an audit passes only with its figures"
    yield f"PASSED: the evidence supports the report of {printable(found.report['name'])}.\n"
    yield printable(found.report["opening"])
    yield from _section("Rechecked", _rechecked(found))
    yield from _section("Taken on trust", _on_trust(found))


def _failed(found: Audit) -> Iterator[str]:
    account = found.account
    yield f"{_refusal(found)}: {counted(account.wrong.total(), 'problem')}.\n"
    for kind in Kind:
        yield from (f"- {problem}" for problem in account.found.get(kind, ()))
        if (more := account.wrong[kind] - MOST_OF_A_KIND) > 0:
            yield f"- ... and {more:,} more of this kind."
    if found.report is None:
        yield "\nThe figures could not be recomputed."


def _section(title: str, lines: Iterator[str]) -> Iterator[str]:
    if listed := [f"- {printable(line)}" for line in lines]:
        yield from (f"\n{title}:", *listed)


def _rechecked(found: Audit) -> Iterator[str]:
    counts = found.account.counts
    yield f"{counted(counts['files'], 'file')} against the manifest"
    yield f"the log's chain of {counts['entries']:,} entries, and the evidence against it"
    yield (
        f"{counted(counts['originals'], 'original')} and {counted(counts['candidates'], 'saved candidate')} "
        f"through the real system; witnesses (counterexamples) among those: {counts['witnesses']:,}"
    )
    optional = {
        "measurements": f"{counted(counts['measurements'], 'measurement')}, by repeating the fresh draws",
        "limits": "the rejection limit, by calibrating it again",
        "certificates": f"{counted(counts['certificates'], 'certificate')}, by the plain checker",
        "proved_here": f"{counted(counts['proved_here'], 'case')} with no confirmed certificate, by finding one",
        "swept": f"the sweeps of {counted(counts['swept'], 'case')}",
        "stimuli": f"what readers were shown for {counted(counts['stimuli'], 'item')}",
        "judgments": f"{counted(counts['settled'], 'verdict')}, from {counted(counts['judgments'], 'raw judgment')}",
        "frames": "the draw of the cases to judge",
    }
    yield from (told for name, told in optional.items() if counts[name])
    yield "every state, and the report's figures"


def _on_trust(found: Audit) -> Iterator[str]:
    counts, report = found.account.counts, found.report or {}
    if attested := counts["attested"] + counts["attested_again"]:
        yield (
            f"{counted(attested, 'solver-attested verdict')}, meaning the solver's word with no certificate: no "
            "witness was found here, and the solver repeated "
            f"{counts['attested_again']:,} of them. --solve gives each the protocol's time limit"
        )
    if floors := report["distance_floors"]:
        yield f"{counted(floors, 'least distance')}, which no certificate backs"
    if counts["swept"]:
        yield "the sweeps' proofs that are marked solver-attested"
    yield "that the originals and their labels are those of the data file that the protocol names"
    yield "that the searches ran as recorded: their counts of unsaved candidates, their passes and their timings"
    if counts["judgments"] or report["validity"]["labels_collected_elsewhere"]:
        yield "who the readers were, whether they were blind, and that they gave these answers"
    if unlogged := counts["unlogged"]:
        yield f"{counted(unlogged, 'judgment')} that settled nothing, which no head covers until the study is locked"
    if ties := len(found.account.ties):
        yield f"the recorded decisions on {counted(ties, 'input')} too close to call here, which the notes list"
    yield "the preflight checks, the diagnostics' experiments, and how often these cases had been used before"


def _notes(found: Audit) -> Iterator[str]:
    account = found.account
    yield from account.notes
    if inexact := account.counts[rounding.INEXACT]:
        yield f"This machine's last bits differ from the recorded ones on {counted(inexact, 'input')}."
    if replaced := account.counts["replaced"]:
        yield f"{counted(replaced, 'certificate')} fell short, but the checker confirmed another for the same case."
    if account.ties:
        yield f"Too close to call on this machine, and so taken as recorded: {counted(len(account.ties), 'input')}."
        yield from map(str, account.ties[:MOST_OF_A_KIND])
