"""The funnel: how many candidates, of how many cases, got how far."""

from dataclasses import dataclass

from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.deriving.verdicts import Rated, Source
from solver.states import Validity


@dataclass(frozen=True)
class Steps:
    """A count for each field of `CaseFunnel`."""

    generated: int
    feasible: int
    judged: int
    assumed: int
    label_preserving: int
    failing: int
    feasible_failing: int


@dataclass(frozen=True)
class Funnel:
    candidates: Steps
    cases: Steps
    """The distinct cases behind each count."""
    searched: int
    """Cases on which a search ran, whether it produced anything or not."""
    unknown: int
    """Those of them with no label-preserving candidate yet, but some that are not judged."""


def steps_of(dossier: Dossier) -> Steps:
    """The attempts count the rule's verdicts on all candidates. On a stored one, any other word replaces it."""
    others = [
        rated for rated in dossier.stored if rated.candidate.feasible and rated.source is not Source.RULE
    ]
    overruled = [rated.candidate.verdict for rated in others if rated.candidate.verdict]
    gains = [(_gain(rated), rated.candidate.failing) for rated in others]
    by_people = sum(rated.source in (Source.READERS, Source.ELSEWHERE) for rated in others)
    refused = sum(attempt.dismissed for attempt in dossier.regenerated)
    return Steps(
        generated=dossier.total("generated"),
        feasible=dossier.total("feasible"),
        judged=dossier.total("ruled") + by_people - len(overruled),
        assumed=sum(rated.source is Source.ASSUMED for rated in others),
        label_preserving=dossier.total("valid") + sum(gain for gain, _ in gains),
        failing=dossier.total("valid_failing") + sum(gain for gain, failing in gains if failing),
        feasible_failing=max(dossier.tally.failing - refused, len(dossier.witnesses)),
    )


def _gain(rated: Rated) -> int:
    """What its verdict adds to the rule's count of label-preserving candidates: 1, 0 or -1."""
    by_rule = (rated.candidate.verdict or {}).get("validity")
    return (rated.validity is Validity.VALID) - (by_rule == Validity.VALID)
