"""A case's saved candidates, each with what the referee and its judges made of it."""

from dataclasses import dataclass

from evalsite.campaigns.deriving.verdicts import Rated
from evalsite.campaigns.models import Candidate, Case
from evalsite.campaigns.showing.hearings import Hearing, hearings_of
from evalsite.campaigns.states import dossiers
from solver.states import Validity
from solver.threats.semantic import Semantic


@dataclass(frozen=True)
class Exhibit:
    rated: Rated
    caption: str
    """Its transforms' settings or its edits, in the order applied."""
    hearing: Hearing | None
    """None unless readers were offered it."""

    @property
    def candidate(self) -> Candidate:
        return self.rated.candidate

    @property
    def steps(self) -> list[list[tuple[str, str]]]:
        """Its stored parameters, exactly, in the order applied."""
        threat = self.candidate.case.campaign.protocol.threat
        kinds = [each.kind for each in threat.transforms] if isinstance(threat, Semantic) else []
        return [
            [*(("kind", kind) for kind in kinds[at : at + 1]), *((name, str(step[name])) for name in step)]
            for at, step in enumerate(self.candidate.parameters)
        ]

    @property
    def validity(self) -> Validity | None:
        """None unless it is a witness."""
        return self.rated.validity if self.candidate.is_witness else None


@dataclass(frozen=True)
class Suspicion:
    """A rejection score. `at` and `limit_at` are percentages of a bar's width."""

    title: str
    score: float
    limit: float
    is_rejected: bool
    at: str
    limit_at: str
    rule: str


def exhibits_of(case: Case) -> list[Exhibit]:
    """Witnesses first, mildest first; then the other candidates."""
    (dossier,) = dossiers.gather(case.campaign, [case])
    ordered = [*dossier.witnesses, *(each for each in dossier.stored if not each.candidate.is_witness)]
    hearings = hearings_of(case.campaign.study, [each.candidate.item_key for each in ordered])
    return [
        Exhibit(each, _caption(each.candidate), hearings.get(each.candidate.item_key)) for each in ordered
    ]


def choose(exhibits: list[Exhibit], case: Case, wanted: str | None) -> Exhibit | None:
    """The one whose id is `wanted`, or else the one that the case's state rests on, or else the first."""
    by_id = {str(exhibit.candidate.pk): exhibit for exhibit in exhibits}
    return (
        by_id.get(wanted or "")
        or by_id.get(str(case.witness_id or case.chosen_id))
        or next(iter(exhibits), None)
    )


def suspicions_of(case: Case, shown: Exhibit | None) -> list[Suspicion]:
    """Empty unless the system has a rejection rule."""
    rule, calibrated = case.campaign.protocol.system.reject, case.campaign.particulars.limit
    limit = rule.limit() if rule and calibrated is None else calibrated
    inputs = [("Original", case.suspicion, case.is_rejected)]
    if shown:
        inputs.append(("Artifact", shown.candidate.suspicion, shown.candidate.rejected))
    scored = [(title, score, rejected) for title, score, rejected in inputs if score is not None]
    if rule is None or limit is None or not scored:
        return []
    values = [0, limit, *(score for _, score, _ in scored)]

    def at(value: float) -> str:
        return f"{3 + 94 * (value - min(values)) / ((max(values) - min(values)) or 1):.2f}"

    return [
        Suspicion(title, score, limit, rejected, at(score), at(limit), rule.describe_limit(limit))
        for title, score, rejected in scored
    ]


def _caption(candidate: Candidate) -> str:
    threat = candidate.case.campaign.protocol.threat
    if not isinstance(threat, Semantic):
        return ""
    return threat.caption(candidate.parameters) if threat.allows(candidate.parameters) else "out of range"
