"""A bundle's raw evidence in the shape of the site's rows, so that `campaigns.deriving` can work on it.

No derived column is read here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, cast

from adjudication.choices import Choice
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import CaseFile
from evalsite.bundle_format.records import AttemptRecord, CandidateRecord, CaseRecord
from evalsite.campaigns.deriving.assessing import Assessed, assess
from evalsite.campaigns.deriving.cases import derive
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.deriving.verdicts import Testimony, rate
from solver.evaluation.particulars import Particulars
from solver.evidence import CleanOutcome
from solver.protocol import Protocol


@dataclass(frozen=True)
class Setting:
    """What a case's state depends on beyond its own evidence. It stands in for the site's campaign."""

    protocol: Protocol
    particulars: Particulars
    study_id: int | None
    is_amended: bool
    regenerations: frozenset[int]
    resolutions: Mapping[str, Choice]
    """As the raw judgments settle each item."""


@dataclass(frozen=True)
class Derived:
    dossier: Dossier
    """Its case has every derived field."""
    assessments: list[Assessed]


def derived(file: CaseFile, setting: Setting) -> Derived:
    dossier, campaign = dossier_of(file, setting), cast(Any, setting)
    derive(campaign, dossier, setting.is_amended)
    return Derived(dossier, list(assess(campaign, dossier)))


def before_entry(file: CaseFile, setting: Setting, entry: int) -> Dossier:
    """The searches' evidence as it stood then, with nothing judged."""
    attempts = [each for each in file.attempts if each.entry < entry]
    candidates = [each for each in file.candidates if each.entry < entry]
    unordered = file.case._replace(reading_order=[])
    return dossier_of(CaseFile(unordered, attempts, candidates, []), replace(setting, resolutions={}))


def dossier_of(file: CaseFile, setting: Setting) -> Dossier:
    case, validity = case_row(file.case), setting.protocol.validity
    labels = {(case.pk, layout.hash_in(each.artifact)): each.choice for each in file.labels}
    testimony = Testimony(setting.protocol.oracle, validity.unusable, setting.resolutions, labels)
    stored = [rate(candidate_row(each, case), testimony) for each in file.candidates]
    return Dossier(case, list(map(_attempt_row, file.attempts)), stored, setting.regenerations, testimony)


def case_row(record: CaseRecord) -> Any:
    return SimpleNamespace(
        pk=record.case,
        index=record.case,
        label=record.label,
        source=record.source_sha256,
        item_key=record.item,
        sampled=record.sampled,
        drawn=record.drawn,
        queue=record.reading_order,
        finished=record.finished,
        clean_outcome=record.clean_outcome,
        is_rejected=record.clean_outcome == CleanOutcome.REJECTED,
        clean_fails=record.clean_fails,
        prediction=record.clean_prediction,
        outputs=record.clean_outputs,
        suspicion=record.clean_suspicion,
        measurement=record.clean_measurement,
        verdict=record.clean_verdict,
        clean_forward=record.clean_run_forward,
        clean_draws=record.clean_run_draws,
    )


def candidate_row(record: CandidateRecord, case: Any) -> Any:
    kept = (
        *("artifact", "parameters", "checks", "feasible", "failing", "fails_as_shown", "distance", "margin"),
        *("prediction", "outputs", "rejected", "suspicion", "proxy", "flags", "selected", "inclusion"),
        *("selection", "measurement"),
    )
    return SimpleNamespace(
        pk=record.number,
        case=case,
        case_id=case.pk,
        attempt_id=record.attempt,
        artifact_id=layout.hash_in(record.artifact),
        item_key=record.item,
        is_witness=record.feasible and record.failing,
        verdict=record.rule_verdict,
        **{name: getattr(record, name) for name in kept},
    )


def _attempt_row(record: AttemptRecord) -> Any:
    return SimpleNamespace(
        pk=record.number,
        job_id=record.entry,
        amendment_id=record.amendment,
        certificate_id=layout.hash_in(record.certificate) or None,
        **record._asdict(),
    )
