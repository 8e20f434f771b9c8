"""Whether a bundle's study is the one that its log recorded."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from evalsite.bundle_format import commitments, layout
from evalsite.bundle_format.faults import Fault, Log, differing
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import EntryRecord

STUDY_EVENT = "study-"


def study_faults(bundle: Bundle, log: Log) -> Iterator[Fault]:
    if bundle.study:
        yield from _of_verdicts(bundle, log)
        yield from _of_locks(bundle, log)
        yield from _of_judgments(bundle)
        yield from _of_study_events(bundle, log)
    elif log["verdict"]:
        yield Fault(layout.CAMPAIGN, "it says that there is no study, but the log has verdicts")


def _of_verdicts(bundle: Bundle, log: Log) -> Iterator[Fault]:
    judgments, resolutions = defaultdict(list), defaultdict(list)
    for judgment in bundle.rows(layout.JUDGMENTS):
        judgments[judgment.item].append(judgment)
    for resolution in bundle.rows(layout.RESOLUTIONS):
        resolutions[resolution.item].append(resolution)
    places = {"judgments_sha256": layout.JUDGMENTS.path, "resolutions_sha256": layout.RESOLUTIONS.path}
    logged = {}
    for entry in log["verdict"]:
        key = str(entry.facts.get("key"))
        logged[key] = _count(entry, "resolutions")
        found = commitments.of_rows(
            judgments=judgments[key][: _count(entry, "judgments")],
            resolutions=resolutions[key][: logged[key]],
        )
        yield from differing(entry, found, places, f"the reading of {key}")
    for key, settled in resolutions.items():
        if len(settled) > logged.get(key, 0):
            yield Fault(layout.RESOLUTIONS.path, f"{key} has a resolution that the log never recorded")


def _of_locks(bundle: Bundle, log: Log) -> Iterator[Fault]:
    assert bundle.study
    tables: dict[str, layout.Table[Any]] = {
        "items": layout.ITEMS,
        "judgments": layout.JUDGMENTS,
        "resolutions": layout.RESOLUTIONS,
        "skips": layout.SKIPS,
    }
    for entry in log["study-lock"]:
        is_final = bundle.study.locked and entry is log["study-lock"][-1]
        for name, table in tables.items():
            if name == "skips" and not is_final:
                continue  # A skip is a lease that changed, so later ones need not come last.
            is_whole = is_final and name in ("judgments", "skips")
            rows = islice(bundle.rows(table), None if is_whole else _count(entry, name))
            found = commitments.of_rows(**{name: map(commitments.item, rows) if name == "items" else rows})
            yield from differing(entry, found, {f"{name}_sha256": table.path}, "its content")


def _of_judgments(bundle: Bundle) -> Iterator[Fault]:
    assert bundle.study
    if commitments.of_judgments(bundle.rows(layout.JUDGMENTS)) != bundle.study.judgments_sha256:
        yield Fault(
            layout.JUDGMENTS.path,
            f"a judgment was altered, added or removed after {layout.STUDY} was written",
        )


def _of_study_events(bundle: Bundle, log: Log) -> Iterator[Fault]:
    assert bundle.study
    entries = [entry for event, found in log.items() if event.startswith(STUDY_EVENT) for entry in found]
    entries.sort(key=lambda entry: entry.number)
    logged = [(each.event, *map(each.facts.get, ("reason", "details", "amendment"))) for each in entries]
    events = bundle.study.events
    if logged != [(STUDY_EVENT + each.kind, each.reason, each.facts, each.amendment) for each in events]:
        yield Fault(layout.STUDY, "its events are not those that the log recorded")
    locks = [each.kind for each in events if each.kind in ("lock", "unlock")]
    if bundle.study.locked != (locks[-1:] == ["lock"]):
        yield Fault(layout.STUDY, "whether it is locked is not what its events say")
    last = {
        str(each.facts.get("reader")): each.kind for each in events if each.kind in ("exclude", "reinstate")
    }
    for reader in bundle.rows(layout.READERS):
        if reader.excluded != (last.get(reader.reader) == "exclude"):
            yield Fault(
                layout.READERS.path, f"whether {reader.reader} is excluded is not what the log recorded"
            )


def _count(entry: EntryRecord, key: str) -> int:
    count = entry.facts.get(key)
    return count if isinstance(count, int) and 0 <= count < 2**62 else 0
