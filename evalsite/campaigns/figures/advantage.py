"""The cases that the adaptive attacks broke and the generic suite missed."""

from dataclasses import dataclass

from django.db.models import Min, Q, QuerySet

from evalsite.campaigns.figures.expected import whole_number
from evalsite.campaigns.models import Attempt, Campaign, Candidate
from solver.attacks.ledger import Stop
from solver.evidence import Outcome
from solver.states import Validity


@dataclass(frozen=True)
class Advantage:
    compared: int
    """Cases that the adaptive attacks broke, and on which the generic suite ran to its end."""
    witnesses: QuerySet[Candidate]
    """One for each of those that the generic suite missed."""

    @property
    def missed(self) -> int:
        return self.witnesses.count()


def advantage_of(campaign: Campaign) -> Advantage | None:
    """None if the generic suite never ran."""
    generic = Attempt.objects.filter(case__campaign=campaign, baseline=True)
    if not generic.exists():
        return None
    cut_short = generic.filter(
        Q(outcome__in=[Outcome.TIMEOUT, Outcome.ERROR]) | Q(details__stop=Stop.CAP.value)
    )
    adaptive = (
        Candidate.objects.filter(case__in=generic.values("case"), case__clean_fails=False)
        .filter(feasible=True, failing=True, attempt__baseline=False, attempt__details__has_key="attack")
        .filter(assessment__validity=Validity.VALID)
        .exclude(case__in=cut_short.values("case"))
    )
    missed = adaptive.exclude(case__in=_generic_successes(campaign).values("case"))
    firsts = missed.order_by().values("case").annotate(first=Min("pk")).values("first")
    return Advantage(
        adaptive.order_by().values("case").distinct().count(),
        Candidate.objects.filter(pk__in=firsts).select_related("case", "attempt").order_by("case__index"),
    )


def _generic_successes(campaign: Campaign) -> QuerySet[Candidate]:
    """A random system measures one candidate for each case, so the others go by their selection draws."""
    generic = Candidate.objects.filter(case__campaign=campaign, attempt__baseline=True, feasible=True)
    if not campaign.protocol.system.is_random:
        return generic.filter(failing=True)
    needed = whole_number("selection__draws") * float(campaign.protocol.failure.probability)
    return generic.alias(failures=whole_number("selection__failures")).filter(failures__gte=needed)
