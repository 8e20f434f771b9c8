"""An imported campaign's cases and their evidence. Only facts are taken from the bundle: states are derived anew."""

from adjudication.choices import to_columns
from evalsite.audit.bundles.importing.history import Past
from evalsite.batching import batched
from evalsite.bundle_format import layout
from evalsite.bundle_format.cells import malformed
from evalsite.bundle_format.reader import Bundle, CaseFile
from evalsite.bundle_format.records import AttemptRecord, CandidateRecord, CaseRecord, LabelRecord
from evalsite.campaigns.models import Attempt, Campaign, Candidate, Case, ImportedLabel
from evalsite.campaigns.states import case_states
from evalsite.campaigns.transcribing.case_rows import (
    ATTEMPT_FIELDS,
    CANDIDATE_FIELDS,
    CASE_FIELDS,
    CASES_AT_ONCE,
)
from solver.errors import InputError

Keys = dict[str, str]
"""Each item's key in the database, by its name in the bundle."""


def restore(campaign: Campaign, bundle: Bundle, past: Past) -> Keys:
    wanted = {item.item for item in bundle.rows(layout.ITEMS)} if bundle.study else set()
    keys: Keys = {}
    for files in batched(bundle.case_files(), CASES_AT_ONCE):
        _require_files(bundle, files)
        keys |= {name: key for name, key in _restore(campaign, files, past).items() if name in wanted}
    return keys


def derive_states(campaign: Campaign, bundle: Bundle) -> None:
    """Raises InputError unless they are those that the bundle reports."""
    for told in batched(bundle.rows(layout.CASES), CASES_AT_ONCE):
        cases = list(campaign.cases.filter(index__range=(told[0].case, told[-1].case)))
        case_states.refresh(campaign, cases)
        for record, case in zip(told, cases, strict=True):
            for reported, derived in [(record.state, case.state), (record.frozen_state, case.frozen_state)]:
                if reported != derived:
                    raise InputError(
                        f"{layout.CASES.path} says that case {case.index} is {reported}, but its evidence makes it "
                        f"{derived}. Run `counterproof audit` on the bundle."
                    )


def _require_files(bundle: Bundle, files: list[CaseFile]) -> None:
    """A hash alone would let a bundle name something that is stored here, and is not its own."""
    for file in files:
        paths = [each.artifact for each in file.candidates] + [each.artifact for each in file.labels]
        for path in paths + [each.certificate for each in file.attempts if each.certificate]:
            if bundle.manifest.files.get(path) != layout.hash_in(path):
                raise malformed(path, f"case {file.case.case} needs this file, and the bundle lacks it")


def _restore(campaign: Campaign, files: list[CaseFile], past: Past) -> Keys:
    cases = {file.case.case: _case(campaign, file.case, past) for file in files}
    Case.objects.bulk_create(cases.values())
    attempts = {
        (each.case, each.number): _attempt(cases[each.case], each, past)
        for file in files
        for each in file.attempts
    }
    Attempt.objects.bulk_create(attempts.values())
    candidates = {
        each.item: _candidate(attempts[each.case, each.attempt], each)
        for file in files
        for each in file.candidates
    }
    Candidate.objects.bulk_create(candidates.values())
    ImportedLabel.objects.bulk_create(
        _label(cases[each.case], each, past) for file in files for each in file.labels
    )
    for file in (file for file in files if file.case.reading_order):
        own = {each.number: candidates[each.item].pk for each in file.candidates}
        queue = [own[number] for number in file.case.reading_order]
        Case.objects.filter(pk=cases[file.case.case].pk).update(queue=queue)
    originals = {file.case.item: cases[file.case.case].item_key for file in files}
    return originals | {name: candidate.item_key for name, candidate in candidates.items()}


def _case(campaign: Campaign, record: CaseRecord, past: Past) -> Case:
    facts = {field: getattr(record, column) for column, field in CASE_FIELDS.items()}
    return Case(campaign_id=campaign.pk, clean_job_id=past.jobs[record.clean_entry], **facts)


def _attempt(case: Case, record: AttemptRecord, past: Past) -> Attempt:
    return Attempt(
        **{name: getattr(record, name) for name in ATTEMPT_FIELDS},
        case_id=case.pk,
        job_id=past.jobs[record.entry],
        amendment_id=past.amendments[record.amendment],
        certificate_id=layout.hash_in(record.certificate) or None,
        created=past.times[record.entry],
    )


def _candidate(attempt: Attempt, record: CandidateRecord) -> Candidate:
    return Candidate(
        **{name: getattr(record, name) for name in CANDIDATE_FIELDS},
        case_id=attempt.case_id,
        attempt_id=attempt.pk,
        artifact_id=layout.hash_in(record.artifact),
        verdict=record.rule_verdict,
    )


def _label(case: Case, record: LabelRecord, past: Past) -> ImportedLabel:
    return ImportedLabel(
        case_id=case.pk,
        artifact_id=layout.hash_in(record.artifact),
        amendment_id=past.amendments[record.amendment],
        **to_columns(record.choice),
    )
