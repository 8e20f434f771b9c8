"""A case's saved candidates, each with what the referee and its judges made of it."""

from dataclasses import dataclass

from evalsite.campaigns import dossiers
from evalsite.campaigns.models import Candidate, Case
from evalsite.campaigns.studying.hearings import Hearing, hearings_of
from evalsite.campaigns.verdicts import Rated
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
    def validity(self) -> Validity | None:
        """None unless it is a witness."""
        return self.rated.validity if self.candidate.is_witness else None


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


def _caption(candidate: Candidate) -> str:
    threat = candidate.case.campaign.protocol.threat
    if not isinstance(threat, Semantic):
        return ""
    return threat.caption(candidate.parameters) if threat.allows(candidate.parameters) else "out of range"
