"""Which cases a campaign's page shows, and in what order."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator
from django.db import models
from django.db.models import Expression, F, QuerySet, Value
from django.db.models.functions import Coalesce
from django.http import QueryDict

from evalsite.campaigns.models import Campaign, Case
from evalsite.campaigns.showing.case_filters import BY_INTEREST, Selection

PAGE_SIZE = 32
NEWEST = 8
NO_WITNESS = Value(1e300)
KEYS: dict[str, Expression | F] = {
    "interest": models.Case(
        *(models.When(state=each.value, then=rank) for rank, each in enumerate(BY_INTEREST)), default=-1
    ),
    "index": F("index"),
    "distance": Coalesce("witness__distance", NO_WITNESS),
    "-distance": Coalesce(-F("witness__distance"), NO_WITNESS),
    "label": F("label"),
}
"""What each order sorts by, before the index. None is ever null, which databases put at different ends."""


@dataclass(frozen=True)
class Leaf:
    page: "Page[int]"
    cases: list[Case]


def matching(campaign: Campaign, query: str) -> QuerySet[Case]:
    """The cases behind a link of `gallery_query`'s. Raises ValueError if a part of it means nothing."""
    selection = Selection.of(campaign, QueryDict(query))
    if selection.ignored:
        raise ValueError(f"The gallery cannot filter by {selection.ignored[0]}.")
    return selection.cases()


def page_of(selection: Selection, number: str | None, around: str | None = None) -> Leaf:
    """The page that holds the case whose index is `around`, or else the nearest to `number`."""
    key = KEYS[selection.sort or "interest"]
    # One pass gives the count, the order and any page. Sorting whole rows would take several times as long.
    indexes = list(selection.cases().order_by(key, "index").values_list("index", flat=True))
    page = Paginator(indexes, PAGE_SIZE).get_page(_page_with(indexes, around) or number)
    rows = selection.campaign.cases.filter(index__in=page.object_list).select_related("witness")
    by_index = {case.index: case for case in rows.defer("outputs")}
    return Leaf(page, [by_index[index] for index in page.object_list])


def newest_witnesses(campaign: Campaign) -> list[Case]:
    found = campaign.cases.filter(witness__isnull=False).select_related("witness")
    return list(found.order_by("-witness")[:NEWEST])


def neighbours(selection: Selection, case: Case) -> tuple[int | None, int | None]:
    """The indexes of the selected cases just before and just after this one, which need not be among them."""
    key = KEYS[selection.sort or ("interest" if selection.chosen else "index")]
    own = Case.objects.annotate(key=key).values_list("key", flat=True).get(pk=case.pk)
    indexes = selection.cases().alias(key=key).values_list("index", flat=True)
    level, in_order = indexes.filter(key=own), indexes.order_by("key", "index")
    before, after = level.filter(index__lt=case.index).last(), level.filter(index__gt=case.index).first()
    return (
        in_order.filter(key__lt=own).last() if before is None else before,
        in_order.filter(key__gt=own).first() if after is None else after,
    )


def _page_with(indexes: list[int], around: str | None) -> int | None:
    try:
        return indexes.index(int(around or "")) // PAGE_SIZE + 1
    except ValueError:
        return None
