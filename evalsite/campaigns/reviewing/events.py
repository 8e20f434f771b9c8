"""The log's events in plain words. One that is not known here, or not as expected, is still shown."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.figures.study import history
from evalsite.campaigns.models import Campaign, LogEntry
from evalsite.campaigns.words.wording import class_name, counted, state_name

Facts = dict[str, Any]

WORDS = {
    "freeze": "Froze the protocol, with {cases:,} cases, and launched the campaign",
    "trial": "Ran the trial “{title}” on development cases",
    "adopt": "Adopted a trial's attacks",
    "amend": "Made an amendment. {summary}",
    "grant": "Gave {person} the role of {role}",
    "revoke": "Took the role of {role} from {person}",
    "import": "Imported the campaign from a bundle. The entries before this one were made elsewhere",
    "replay-skipped": "Could not replay the artifacts of “{name}”",
    "sweep": "Asked for sweep {sweep}, on {cases:,} cases",
    "swept": "Stored the results of sweep {sweep} for {cases:,} cases",
    "pause": "Paused the run",
    "resume": "Resumed the run",
    "cancel": "Cancelled the remaining work",
    "finish": "The machines' work finished",
    "rerun": "Set the campaign running again",
    "delete": "Deleted the draft",
    "archive": "Archived the campaign",
    "unarchive": "Brought the campaign back from the archive",
    "diagnose": "Asked for diagnostics",
    "diagnosis-failed": "The diagnostics failed to run",
    "frame": "Drew {drawn:,} of the {contested:,} contested cases for judging",
    "unblind": "Saw cases with their answers, so that later reads of those are not blind",
    "flag": "Flagged case {case}",
    "clear-flag": "Cleared the flag on case {case}",
    "comment": "Commented on case {case}",
    "reviewed": "Marked case {case} as reviewed",
    "recheck-request": "Asked for a recheck of case {case}",
    "sign-off": "Signed off version {version} of the report",
}
RECHECKS = {
    "agreed": "A recheck of case {case} agreed with the record",
    "disagreed": "A recheck of case {case} disagreed with the record",
    "failed": "A recheck of case {case} could not run",
}
NOUNS = {
    "results": ("batch of results", "batches of results"),
    "sweep": ("request for a sweep", "requests for a sweep"),
    "swept": ("batch of a sweep's results", "batches of a sweep's results"),
    "verdict": ("verdict", "verdicts"),
    "amend": ("amendment", "amendments"),
    "frame": ("draw of cases to judge", "draws of cases to judge"),
    "diagnosis": ("run of the diagnostics", "runs of the diagnostics"),
    "reviewed": ("case marked as reviewed", "cases marked as reviewed"),
    "study-exclude": ("exclusion of a reader", "exclusions of readers"),
    "study-reinstate": ("reinstatement of a reader", "reinstatements of readers"),
    "study-revise": ("revision of the instructions", "revisions of the instructions"),
    "study-import": ("import of judgments", "imports of judgments"),
}
QUOTED = ("statement", "text", "reason")


@dataclass(frozen=True)
class Told:
    entry: LogEntry
    text: str
    quote: str
    """What a person wrote."""
    by: str
    case: int | None
    is_alarm: bool


def tell(campaign: Campaign, entry: LogEntry) -> Told:
    facts = entry.facts if isinstance(entry.facts, dict) else {}
    try:
        person = entry.subject or facts.get("reader") or "someone"
        text = _words(campaign, entry.event, {**facts, "person": person})
    except (LookupError, TypeError, ValueError, AttributeError):
        text = plain_name(entry.event)
    quote = next((str(facts[name]) for name in QUOTED if facts.get(name)), "")
    by = entry.actor or (str(facts.get("reader", "")) if entry.event.startswith("study-") else "")
    case = facts["case"] if type(facts.get("case")) is int and facts["case"] >= 0 else None
    return Told(
        entry, text, quote, by, case, entry.event == "recheck" and facts.get("outcome") == "disagreed"
    )


def tally(event: str, count: int) -> str:
    one, many = NOUNS.get(event, (f"“{event}” entry", f"“{event}” entries"))
    return f"{count:,} {one if count == 1 else many}"


def plain_name(event: str) -> str:
    return event.replace("-", " ").replace("_", " ").capitalize()


def _words(campaign: Campaign, event: str, facts: Facts) -> str:
    if event.startswith("study-"):
        text = history.words_for(event.removeprefix("study-"), facts["details"])
        return f"{text}, as an amendment" if facts["amendment"] else text
    return TELLERS[event](campaign, facts) if event in TELLERS else WORDS[event].format_map(facts)


def _results(_: Campaign, facts: Facts) -> str:
    states = Counter(facts["states"].values()).most_common()
    counts = ", ".join(f"{count:,} {state_name(state).lower()}" for state, count in states)
    return f"Stored results for {counted(len(facts['states']), 'case')}: {counts}"


def _verdict(campaign: Campaign, facts: Facts) -> str:
    item, settled = "the original" if facts["item"] == "original" else "a candidate", facts["settled"]
    what, state = f"{item} of case {facts['case']}", state_name(facts["state"]).lower()
    if settled == "reopened":
        return f"Reopened {what}. The case's state: {state}"
    answer = class_name(campaign, settled) if isinstance(settled, int) else settled
    return f"Settled {what} as {answer}, after {counted(facts['judgments'], 'judgment')}. The case's state: {state}"


def _sample(_: Campaign, facts: Facts) -> str:
    drawn = f"{len(facts['cases']):,} of {counted(facts['population'], 'case')}"
    return f"Drew review sample {facts['sample']}: {drawn}, with seed {facts['seed']}"


TELLERS: dict[str, Callable[[Campaign, Facts], str]] = {
    "results": _results,
    "verdict": _verdict,
    "review-sample": _sample,
    "diagnosis": lambda _, facts: f"The diagnostics found {counted(len(facts['signs']), 'warning sign')}",
    "recheck": lambda _, facts: RECHECKS[facts["outcome"]].format_map(facts),
}
