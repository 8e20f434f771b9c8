"""A study's silent controls: untouched examples, and decoys. None spoils a case that may be judged."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from django.db.models import Count, Q, QuerySet

from adjudication.models import Item, Purpose, Study
from evalsite.artifacts import store
from evalsite.campaigns.bridge import items
from evalsite.campaigns.bridge.spares import Spares
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign, Case
from solver import evidence
from solver.encoding import content_hash
from solver.states import State

MOST = 1000
ITEMS_FOR_A_CASE = 2
"""A candidate, and then its original."""
FINAL_STATES = [State.CERTIFIED, State.CLEAN_FAILURE]
"""No further candidate can make these contested."""

_out_of_spares: set[str] = set()
"""Studies for which this worker has been through all of the data. Every later job would do so again."""


@dataclass
class Shortfall:
    controls: int
    untouched: int
    """How many of those should be untouched examples, for these to make up half of the pool."""

    @property
    def wants_decoy(self) -> bool:
        return self.controls >= 2 * self.untouched

    def note(self, *, decoy: bool) -> None:
        self.controls -= 1
        self.untouched -= not decoy


def add_from_spares(campaign: Campaign, plan: drafts.Plan, results: list[evidence.Findings]) -> None:
    """On a worker, before it stores these results, so that their controls are there when their questions are."""
    if not _has_controls(campaign):
        return
    from solver.evaluation.decoys import Pattern, decoy_for  # brings torch, which only a worker needs

    assert campaign.study
    if campaign.study.token in _out_of_spares:
        return
    feasible = {findings.index: _feasible(findings) for findings in results}
    arriving = [index for index, found in feasible.items() if any(each.failing for each in found)]
    short, referee = _shortfall(campaign, arriving), plan.evaluation.referee
    if short.controls <= 0:
        return
    cases = plan.dataset.cases(list(feasible))
    patterns = [Pattern(case.original, each) for case in cases for each in _shown_first(feasible[case.index])]
    for spare in islice(
        _unused_spares(campaign.study, plan), short.controls if patterns else max(short.untouched, 0)
    ):
        decoy = decoy_for(plan.protocol, referee, spare, patterns) if patterns and short.wants_decoy else None
        _add(campaign, spare, decoy, short)


def add_from_cases(campaign: Campaign) -> None:
    """Once the machines' work has ended, make up what the spare examples could not. Hold the campaign's lock."""
    if not _has_controls(campaign):
        return
    short = _shortfall(campaign, [])
    for case in islice(_never_judged(campaign), max(short.controls, 0)):
        withstood = case.candidates.filter(feasible=True, failing=False, selected=False, distance__gt=0)
        chosen = withstood.first() if short.wants_decoy else None
        with suppress(store.DamagedArtifact):  # a lost control must not keep the campaign from ending
            decoy = store.read(chosen.artifact_id) if chosen else None
            _add(campaign, items.untouched(campaign, case), decoy, short)


def pool_size(share: float, cases: int) -> int:
    """Enough for a reader who gets every item of these cases."""
    return min(math.ceil(round(share / (1 - share) * ITEMS_FOR_A_CASE * cases, 6)), MOST)


def _has_controls(campaign: Campaign) -> bool:
    return campaign.study_id is not None and campaign.protocol.validity.controls > 0


def _shortfall(campaign: Campaign, arriving: list[int]) -> Shortfall:
    assert campaign.study
    spec = campaign.protocol.validity
    held = _items(campaign.study, Purpose.CONTROL).aggregate(all=Count("pk"), known=Count("expected"))
    if held["all"] >= MOST:
        return Shortfall(0, 0)
    sampled = min(spec.sampled_cases, campaign.particulars.cases)
    wanted = pool_size(spec.controls, _count_failed(campaign, arriving) + sampled)
    return Shortfall(wanted - held["all"], math.ceil(wanted / 2) - held["known"])


def _items(study: Study, *purposes: Purpose) -> QuerySet[Item]:
    # Only questions are ever settled. Saying so lets the database use the index of unsettled items.
    return study.items.filter(purpose__in=purposes, settled=False)


def _used_sources(study: Study) -> set[str]:
    return set(_items(study, Purpose.CONTROL, Purpose.TRAINING).values_list("source", flat=True))


def _count_failed(campaign: Campaign, arriving: list[int]) -> int:
    """Those that will be read, outside the sample. Every job asks, so it stops at as many as fill the pool."""
    spec = campaign.protocol.validity
    enough = spec.judged_cases or math.ceil(MOST / spec.controls)
    cases, states = campaign.cases.filter(sampled=False).order_by(), [State.CONTESTED, State.BROKEN]
    earlier = cases.filter(state__in=states)[:enough].count()
    return min(earlier + cases.filter(index__in=arriving).exclude(state__in=states).count(), enough)


def _feasible(findings: evidence.Findings) -> list[evidence.Candidate]:
    return [each for attempt in findings.attempts for each in attempt.candidates if each.feasible]


def _shown_first(candidates: list[evidence.Candidate]) -> list[evidence.Candidate]:
    """Of a case's witnesses readers mostly get the mildest, so decoys take after that one."""
    witnesses = sorted((each for each in candidates if each.failing), key=lambda each: each.distance or 0)
    return witnesses[:1] + [each for each in candidates if not each.failing]


def _unused_spares(study: Study, plan: drafts.Plan) -> Iterator[evidence.Case]:
    used = _used_sources(study)
    spares = Spares(plan.protocol, plan.dataset, len(study.classes))
    yield from (each for each in spares.controls() if content_hash(each.original) not in used)
    _out_of_spares.add(study.token)


def _never_judged(campaign: Campaign) -> Iterator[Case]:
    """Those that the system gets right come first: the labels of the others are more often wrong."""
    assert campaign.study
    closed = (Q(state__in=FINAL_STATES) | Q(drawn=False)) & Q(sampled=False, finished=True)
    others = Case.objects.filter(campaign__study__isnull=False, campaign__bundle_sha256=None).exclude(
        Q(campaign=campaign) & closed
    )
    cases = (
        campaign.cases.filter(closed).exclude(source__in=others.values("source")).exclude(clean_outcome="")
    )
    used = _used_sources(campaign.study)
    for case in cases.order_by("clean_fails", "source")[: 2 * MOST]:
        if case.source not in used:
            used.add(case.source)
            yield case


def _add(campaign: Campaign, example: evidence.Case, decoy: bytes | None, short: Shortfall) -> None:
    assert campaign.study
    if decoy is None:
        items.add_known(campaign.study, example, Purpose.CONTROL)
    else:
        items.add_decoy(campaign.study, example, decoy, campaign.protocol.threat.encoding)
    short.note(decoy=decoy is not None)
