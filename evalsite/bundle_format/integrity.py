"""Whether a bundle is as it was written: its files match the manifest, and its evidence matches the log.

None of this says that the evidence supports the results. That is the audit's part.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from adjudication.choices import to_columns
from evalsite.bundle_format import commitments, layout
from evalsite.bundle_format.faults import Fault, Log, differing
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import EntryRecord
from evalsite.bundle_format.study_integrity import study_faults
from solver.encoding import content_hash
from solver.errors import InputError
from solver.protocol import document_hash
from solver.states import State

NAMED_BY_HASH = "artifacts/", "certificates/", "study/stimuli/"
TEXT_FILES = ".json", ".jsonl", ".html", ".txt"


def manifest_faults(bundle: Bundle) -> Iterator[Fault]:
    """Files that the manifest does not list are left to the caller: a user may keep their own beside ours."""
    for name, listed in bundle.manifest.files.items():
        try:
            found = bundle.sha256(name)
        except InputError:
            yield Fault(name, "the manifest lists it, but it is missing or cannot be read")
            continue
        if found != listed:
            yield Fault(name, f"it does not match its hash in the manifest{_likely_cause(name)}")
        elif name.startswith(NAMED_BY_HASH) and found != layout.hash_in(name):
            yield Fault(name, "it does not match the hash in its name")


def _likely_cause(name: str) -> str:
    if name.endswith(".csv"):
        return ". Saving it from a spreadsheet does that, and so does converting its line ends, as Git may"
    return ". Converting its line ends does that, as Git may" if name.endswith(TEXT_FILES) else ""


def chain_faults(bundle: Bundle) -> Iterator[Fault]:
    number, previous = 0, ""
    for entry in bundle.rows(layout.LOG):
        place = f"{layout.LOG.path}, entry {entry.number}"
        if (entry.number, entry.previous) != (number + 1, previous):
            yield Fault(
                place, f"it does not follow entry {number}" if number else "it is not the log's first"
            )
        if entry.sha256 != commitments.entry_hash(entry):
            yield Fault(place, "it does not match its hash")
        if not commitments.is_sealed(entry):
            yield Fault(place, "its people are not those whom it sealed")
        number, previous = entry.number, entry.sha256


def commitment_faults(bundle: Bundle) -> Iterator[Fault]:
    """Whatever was altered, removed or added since the log recorded it."""
    log: Log = defaultdict(list)
    for entry in bundle.rows(layout.LOG):
        log[entry.event].append(entry)
    if len(log["freeze"]) != 1:
        yield Fault(layout.LOG.path, f"it has {len(log['freeze'])} freezes, and should have one")
        return
    yield from _of_freeze(bundle, log["freeze"][0])
    yield from _of_files(bundle)
    yield from _of_results(bundle, log)
    yield from _of_progress(bundle, log)
    yield from _of_jobs(bundle, log)
    yield from _of_amendments(bundle, log)
    yield from _of_documents(bundle, log)
    yield from study_faults(bundle, log)


def _of_freeze(bundle: Bundle, freeze: EntryRecord) -> Iterator[Fault]:
    found = commitments.of_freeze(bundle.campaign, bundle.rows(layout.CASES), bundle.rows(layout.DEVELOPMENT))
    found["protocol_sha256"] = document_hash(bundle.document(layout.PROTOCOL))
    found["particulars_sha256"] = document_hash(bundle.document(layout.PARTICULARS))
    documents = {
        "protocol_sha256": layout.PROTOCOL,
        "particulars_sha256": layout.PARTICULARS,
        "setting_sha256": layout.CAMPAIGN,
    }
    yield from differing(freeze, found, documents, "its content")
    tables = {"cases_sha256": layout.CASES.path, "development_sha256": layout.DEVELOPMENT.path}
    yield from differing(freeze, found, tables, "the list of cases, with their labels and originals,")
    if bundle.campaign.protocol_sha256 != found["protocol_sha256"]:
        yield Fault(layout.CAMPAIGN, f"protocol_sha256 is not the hash of {layout.PROTOCOL}")


def _of_files(bundle: Bundle) -> Iterator[Fault]:
    told, protocol = bundle.campaign, bundle.protocol
    hashes = told.model.sha256, {place: file.sha256 for place, file in told.attached.items()}
    if hashes != (protocol.system.model_sha256, protocol.file_hashes or {}):
        yield Fault(
            layout.CAMPAIGN, f"its model and attached files are not those that {layout.PROTOCOL} names"
        )
    for file in (told.model, *told.attached.values()):
        if bundle.sha256(file.path) != file.sha256:
            yield Fault(file.path, "it is not the file that was frozen")
    tables: list[layout.Table[Any]] = [layout.CASES, layout.DEVELOPMENT]
    for table in tables:
        is_development = table is layout.DEVELOPMENT
        path = layout.originals_path(bundle.is_text, development=is_development)
        sources = (row.source_sha256 for row in bundle.rows(table))
        for case, source in zip(bundle.originals(development=is_development), sources, strict=True):
            if content_hash(case.original) != source:
                yield Fault(path, f"the original of case {case.index} is not the one that was frozen")


def _of_results(bundle: Bundle, log: Log) -> Iterator[Fault]:
    stored: dict[int | None, commitments.Stored] = defaultdict(commitments.Stored)
    for file in bundle.case_files():
        if file.case.clean_entry is not None or any(commitments.clean_run(file.case)[1:]):
            stored[file.case.clean_entry].clean_runs.add(commitments.clean_run(file.case))
        for attempt in file.attempts:
            stored[attempt.entry].attempts.add(commitments.attempt(attempt))
        for candidate in file.candidates:
            stored[candidate.entry].candidates.add(commitments.candidate(candidate))
    places = {
        "clean_runs_sha256": layout.CASES.path,
        "attempts_sha256": layout.ATTEMPTS.path,
        "candidates_sha256": layout.CANDIDATES.path,
    }
    for entry in log["results"]:
        found = stored.pop(entry.number, None) or commitments.Stored()
        yield from differing(entry, found.facts(), places, f"the evidence of {_cases_of(entry)}")
    for number in stored:
        yield Fault(layout.LOG.path, f"some evidence names entry {number}, which stored no results")


def _of_progress(bundle: Bundle, log: Log) -> Iterator[Fault]:
    """Marking a pending case as finished would pass it off as one that survived the whole search."""
    pending: set[str] = set()
    for entry in log["results"]:
        if entry.facts.get("amendment") is None and isinstance(states := entry.facts.get("states"), dict):
            pending.difference_update(states)
            pending.update(case for case, state in states.items() if state == State.PENDING)
    for row in bundle.rows(layout.CASES) if pending else ():
        if row.finished and str(row.case) in pending:
            yield Fault(
                f"{layout.CASES.path}, case {row.case}", "it is finished, but the log left it pending"
            )


def _of_jobs(bundle: Bundle, log: Log) -> Iterator[Fault]:
    jobs = {job.entry: (job.kind, job.amendment) for job in bundle.rows(layout.JOBS)}
    for entry in log["results"] + log["diagnosis"]:
        if jobs.get(entry.number) != (entry.facts.get("kind", "diagnose"), entry.facts.get("amendment")):
            yield Fault(layout.JOBS.path, f"it lacks the job that entry {entry.number} of the log recorded")


def _cases_of(entry: EntryRecord) -> str:
    states = entry.facts.get("states")
    cases = sorted(states, key=lambda case: (len(case), case)) if isinstance(states, dict) else []
    return f"cases {cases[0]} to {cases[-1]}" if len(cases) > 1 else f"case {''.join(cases)}"


def _of_amendments(bundle: Bundle, log: Log) -> Iterator[Fault]:
    amendments, place = list(bundle.rows(layout.AMENDMENTS)), layout.AMENDMENTS.path
    if len(amendments) != len(log["amend"]):
        yield Fault(place, f"it has {len(amendments)} amendments, and the log has {len(log['amend'])}")
    for number, (amendment, entry) in enumerate(zip(amendments, log["amend"], strict=False), 1):
        logged = [entry.facts.get(key) for key in ("amendment_sha256", "summary", "regeneration")]
        found = [_hash(amendment.document), amendment.summary, amendment.regeneration]
        if found != logged or (amendment.number, amendment.sha256) != (number, found[0]):
            yield Fault(place, f"amendment {number} is not what entry {entry.number} of the log recorded")
    brought = [
        [each.number, label.get("case"), label.get("artifact"), label.get("answer"), label.get("unusable")]
        for each in amendments
        for label in _listed(each.document.get("labels"))
    ]
    labels = [
        [each.amendment, each.case, layout.hash_in(each.artifact), *to_columns(each.choice).values()]
        for each in bundle.rows(layout.LABELS)
    ]
    if sorted(brought, key=lambda label: label[1] if isinstance(label[1], int) else -1) != labels:
        yield Fault(layout.LABELS.path, "its labels are not those that the amendments brought")


def _of_documents(bundle: Bundle, log: Log) -> Iterator[Fault]:
    found = [(each.entry, _hash(each.document), each.amendment) for each in bundle.rows(layout.DIAGNOSES)]
    logged = [
        (each.number, each.facts.get("diagnosis_sha256"), each.facts.get("amendment"))
        for each in log["diagnosis"]
    ]
    if found != logged:
        yield Fault(layout.DIAGNOSES.path, "its diagnoses are not those that the log recorded")
    frames = [] if bundle.frame is None else [_hash(bundle.frame)]
    if frames != [entry.facts.get("frame_sha256") for entry in log["frame"]]:
        yield Fault(layout.FRAME, "it is not the frame that the log recorded")


def _listed(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _hash(document: dict[str, Any]) -> str:
    try:
        return document_hash(document)
    except ValueError:  # it holds NaN, which nothing that was logged does
        return ""
