"""Each stored candidate's verdict, and whose word it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from adjudication.choices import Choice
from evalsite.campaigns.deriving.marks import ReadAs
from evalsite.campaigns.deriving.readings import behind_imported_label, reading_of
from solver.evidence import Verdict
from solver.outcomes import Answer, InputOutcome, outcome_of
from solver.states import Validity
from solver.validity.reading import Reading, verdict_from
from solver.validity.spec import Oracle

if TYPE_CHECKING:
    from evalsite.campaigns.models import Candidate, Case


class Source(StrEnum):
    """In order of precedence. Neither the system nor a proxy is among them."""

    READERS = "readers"
    ELSEWHERE = "collected_elsewhere"
    RULE = "rule"
    ASSUMED = "assumed"
    NOBODY = ""


@dataclass(frozen=True)
class Rated:
    candidate: Candidate
    verdict: Verdict
    source: Source
    held: bool = False
    """Uncertain only because its original has not been read correctly."""

    @property
    def validity(self) -> Validity:
        return self.verdict.validity

    @property
    def outcome(self) -> InputOutcome | None:
        """None for one so malformed that the system never ran on it."""
        candidate = self.candidate
        if candidate.prediction is None:
            return None
        answer = Answer(candidate.prediction, candidate.rejected, candidate.failing)
        return outcome_of(self.verdict, answer, candidate.case.label)


@dataclass(frozen=True)
class Testimony:
    """All that has been said of some candidates, beyond what their own rows hold."""

    oracle: Oracle
    unusable: Literal["invalid", "uncertain"]
    resolutions: Mapping[str, Choice]
    """By item key, of candidates and originals. An unsettled item has none."""
    labels: dict[tuple[int, str], Choice]
    """By case and artifact."""


def rate(candidate: Candidate, testimony: Testimony) -> Rated:
    """The one function that gives a candidate its verdict. Nothing is assumed of one outside the threat."""
    case, original = candidate.case, reading_of_original(candidate.case, testimony)
    if candidate.item_key in testimony.resolutions:
        return _read(
            candidate, testimony.resolutions[candidate.item_key], original, Source.READERS, testimony
        )
    if (key := (candidate.case_id, candidate.artifact_id)) in testimony.labels:
        return _read(
            candidate,
            testimony.labels[key],
            behind_imported_label(original, case.label),
            Source.ELSEWHERE,
            testimony,
        )
    if candidate.verdict:
        return Rated(candidate, _rules_word(candidate.verdict), Source.RULE)
    if testimony.oracle is Oracle.ASSUMED and candidate.feasible:
        return Rated(candidate, Verdict(Validity.VALID), Source.ASSUMED)
    return Rated(candidate, Verdict(Validity.UNJUDGED), Source.NOBODY)


def original_outcome(case: Case, testimony: Testimony) -> InputOutcome | None:
    """Readers or a rule judge the original as they do the candidates. None if the system gave it no answer."""
    if case.prediction is None:
        return None
    answer = Answer(case.prediction, case.is_rejected, case.clean_fails)
    return outcome_of(_verdict_on_original(case, testimony), answer, case.label)


def _verdict_on_original(case: Case, testimony: Testimony) -> Verdict:
    """One that nobody has judged has the data's label."""
    if reading := reading_of_original(case, testimony):
        return verdict_from(reading, Reading(case.label), case.label, testimony.unusable)
    return _rules_word(case.verdict) if case.verdict else Verdict(Validity.VALID)


def reading_of_original(case: Case, testimony: Testimony) -> Reading | None:
    """None until its readers have settled it."""
    return (
        reading_of(testimony.resolutions[case.item_key]) if case.item_key in testimony.resolutions else None
    )


def read_as(reading: Reading | None, label: int) -> ReadAs:
    if reading is None:
        return ReadAs.UNREAD
    if reading.label is None:
        return ReadAs.UNUSABLE if reading.unusable else ReadAs.UNCERTAIN
    return ReadAs.LABEL if reading.label == label else ReadAs.OTHER


def _read(
    candidate: Candidate, choice: Choice, original: Reading | None, source: Source, testimony: Testimony
) -> Rated:
    reading, label = reading_of(choice), candidate.case.label
    verdict = verdict_from(reading, original, label, testimony.unusable)
    held = verdict != verdict_from(reading, Reading(label), label, testimony.unusable)
    return Rated(candidate, verdict, source, held)


def _rules_word(stored: dict[str, Any]) -> Verdict:
    return Verdict(Validity(stored["validity"]), stored["label"], stored["score"])
