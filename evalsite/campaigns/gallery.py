"""Which cases a campaign's page shows, and in what order."""

from django.core.paginator import Page, Paginator
from django.db import models

from evalsite.campaigns.models import Campaign, Case
from solver.states import State

PAGE_SIZE = 32
NEWEST = 8
BY_INTEREST = (
    State.CONFLICT,
    State.ERROR,
    State.BROKEN,
    State.CONTESTED,
    State.CLEAN_FAILURE,
    State.UNBROKEN,
    State.CERTIFIED,
    State.PENDING,
)


def page_of(campaign: Campaign, state: str | None, label: int | None, number: str | None) -> "Page[Case]":
    """A page of the matching cases, most interesting first. A number out of range gives the nearest page."""
    cases = campaign.cases.select_related("witness").defer("outputs")
    if state is not None:
        cases = cases.filter(state=state)
    if label is not None:
        cases = cases.filter(label=label)
    interest = models.Case(
        *(models.When(state=each.value, then=rank) for rank, each in enumerate(BY_INTEREST))
    )
    return Paginator(cases.order_by(interest, "index"), PAGE_SIZE).get_page(number)


def newest_witnesses(campaign: Campaign) -> list[Case]:
    found = campaign.cases.filter(witness__isnull=False).select_related("witness")
    return list(found.order_by("-witness")[:NEWEST])


def neighbours(case: Case) -> tuple[int | None, int | None]:
    """The indexes of the campaign's cases just before and just after this one."""
    indexes = case.campaign.cases.values_list("index", flat=True)
    return indexes.filter(index__lt=case.index).last(), indexes.filter(index__gt=case.index).first()
