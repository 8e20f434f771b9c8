"""A case's saved candidates, each with what the referee and the readers made of it."""

from dataclasses import dataclass

from adjudication import studies
from adjudication.choices import Choice
from adjudication.models import Judgment
from evalsite.campaigns import case_states
from evalsite.campaigns.models import Candidate, Case
from solver.states import Validity
from solver.threats.semantic import Semantic


@dataclass(frozen=True)
class Exhibit:
    candidate: Candidate
    validity: Validity | None
    """None if the referee rejected the candidate."""
    caption: str
    """Its transforms' settings, in the order applied."""
    judgments: list[Judgment]
    settled_answer: Choice


def exhibits_of(case: Case) -> list[Exhibit]:
    """Witnesses first, mildest first; then the rejected candidates."""
    (dossier,) = case_states.gather(case.campaign, [case])
    rejected = case.candidates.exclude(feasible=True, failing=True)
    rated: list[tuple[Candidate, Validity | None]] = [
        *dossier.witnesses,
        *((each, None) for each in rejected),
    ]
    study, keys = case.campaign.study, [candidate.item_key for candidate, _ in rated]
    judgments = studies.judgments(study, keys) if study else {}
    answers = studies.resolutions(study, keys) if study else {}
    for candidate, _ in rated:
        candidate.case = case
    return [
        Exhibit(each, validity, _caption(each), judgments.get(each.item_key, []), answers.get(each.item_key))
        for each, validity in rated
    ]


def choose(exhibits: list[Exhibit], case: Case, wanted: str | None) -> Exhibit | None:
    """The one whose id is `wanted`, or else the one that the case's state rests on, or else the first."""
    by_id = {str(exhibit.candidate.pk): exhibit for exhibit in exhibits}
    return (
        by_id.get(wanted or "")
        or by_id.get(str(case.witness_id or case.chosen_id))
        or next(iter(exhibits), None)
    )


def _caption(candidate: Candidate) -> str:
    threat = candidate.case.campaign.protocol.threat
    if not isinstance(threat, Semantic):
        return ""
    return threat.caption(candidate.parameters) if threat.allows(candidate.parameters) else "out of range"
