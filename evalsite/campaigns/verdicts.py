"""Each stored candidate's verdict, and whose word it is."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from adjudication import studies
from adjudication.choices import UNUSABLE, Choice, from_columns
from evalsite.campaigns.models import Campaign, Candidate, Case, ImportedLabel
from solver.evidence import Verdict
from solver.outcomes import Answer, InputOutcome, outcome_of
from solver.states import Validity, validity_from
from solver.validity.spec import Oracle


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
    resolutions: dict[str, Choice]
    """By item key."""
    labels: dict[tuple[int, str], Choice]
    """By case and artifact."""


def testimony_on(campaign: Campaign, cases: list[Case], candidates: list[Candidate]) -> Testimony:
    keys = [candidate.item_key for candidate in candidates]
    labels = ImportedLabel.objects.filter(case__in=cases) if candidates else []
    return Testimony(
        campaign.protocol.oracle,
        studies.resolutions(campaign.study, keys) if campaign.study else {},
        {(label.case_id, label.artifact_id): from_columns(label.answer, label.unusable) for label in labels},
    )


def rate(candidate: Candidate, testimony: Testimony) -> Rated:
    """The one function that gives a candidate its verdict. Nothing is assumed of one outside the threat."""
    label = candidate.case.label
    if candidate.item_key in testimony.resolutions:
        return Rated(candidate, _read_as(testimony.resolutions[candidate.item_key], label), Source.READERS)
    if (key := (candidate.case_id, candidate.artifact_id)) in testimony.labels:
        return Rated(candidate, _read_as(testimony.labels[key], label), Source.ELSEWHERE)
    if candidate.verdict:
        return Rated(candidate, _rules_word(candidate.verdict), Source.RULE)
    if testimony.oracle is Oracle.ASSUMED and candidate.feasible:
        return Rated(candidate, Verdict(Validity.VALID), Source.ASSUMED)
    return Rated(candidate, Verdict(Validity.UNJUDGED), Source.NOBODY)


def original_outcome(case: Case) -> InputOutcome | None:
    """A rule judges the original as it does the candidates. Otherwise it has the data's label. None if unscored."""
    if case.prediction is None:
        return None
    verdict = _rules_word(case.verdict) if case.verdict else Verdict(Validity.VALID)
    return outcome_of(verdict, Answer(case.prediction, case.is_rejected, case.clean_fails), case.label)


def _read_as(answer: Choice, label: int) -> Verdict:
    if answer is UNUSABLE:
        return Verdict(Validity.INVALID)
    return Verdict(validity_from(answer, label), None if answer == label else answer)


def _rules_word(stored: dict[str, Any]) -> Verdict:
    return Verdict(Validity(stored["validity"]), stored["label"], stored["score"])
