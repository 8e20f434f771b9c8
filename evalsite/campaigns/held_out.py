"""Keeping held-out cases apart from development cases, and counting how often they have been used."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from evalsite.campaigns import drafts, library
from evalsite.campaigns.models import Amendment, Campaign, Case, Use, UsedExample
from evalsite.campaigns.usage import Usage
from solver.datasets import Dataset
from solver.encoding import content_hash
from solver.errors import InputError
from solver.protocol import DataSpec
from solver.selection import development_cases, select_cases

AT_ONCE = 5000
NAMED = 5


@dataclass(frozen=True)
class Split:
    """The content hash of each example, by its index."""

    held_out: dict[int, str]
    development: dict[int, str]


def split_of(draft: Campaign, data: DataSpec, dataset: Dataset) -> Split:
    """Raises InputError if an example is on both sides, under whichever indexes."""
    split = Split(
        _sources(dataset, select_cases(data.cases, data.development, len(dataset))),
        _sources(dataset, development_cases(data.development, len(dataset))),
    )
    _require_apart(split)
    _require_untried(draft, split)
    return split


def record(
    campaign: Campaign, sources: Iterable[str], *, held_out: bool, amendment: Amendment | None = None
) -> None:
    """Call this in the transaction that queues the work."""
    use = campaign.uses.create(amendment=amendment, held_out=held_out)
    rows = (UsedExample(use_id=use.pk, source=source) for source in sorted(set(sources)))
    UsedExample.objects.bulk_create(rows, batch_size=AT_ONCE)


def usage_of(campaign: Campaign) -> Usage:
    """For a draft, of the cases that it would hold out; that raises InputError if it could not be launched."""
    if campaign.is_draft:
        return _usage(campaign)
    return _usage_when(campaign, campaign.launched, Use.objects.count())


@lru_cache(maxsize=64)
def _usage_when(campaign: Campaign, launched: datetime, all_uses: int) -> Usage:
    """Uses are only ever added, so their number tells whether a polled page's answer still holds."""
    return _usage(campaign)


def _usage(campaign: Campaign) -> Usage:
    sources = sorted(_own_sources(campaign))
    touches = list(_touches(sources))
    uses = Use.objects.only("campaign", "held_out").in_bulk({use for _, use in touches})
    reported = {pk: use.campaign_id for pk, use in uses.items() if use.held_out}
    own = [pk for pk, user in reported.items() if user == campaign.pk]
    earlier = {pk for pk in reported if not own or pk < min(own)}
    return Usage(
        cases=len(sources),
        uses=len(reported),
        uses_before=len(earlier),
        own_uses=len(own),
        campaigns=len(set(reported.values())),
        most_for_a_case=max(Counter(case for case, use in touches if use in reported).values(), default=0),
        cases_used_before=len({case for case, use in touches if use in earlier}),
        development_cases=len({case for case, use in touches if use not in reported}),
        is_trial=campaign.trial_of_id is not None,
    )


def _own_sources(campaign: Campaign) -> set[str]:
    if not campaign.is_draft:
        return set(campaign.cases.order_by().values_list("source", flat=True))
    data = drafts.protocol_of(campaign).data
    assert campaign.data_file, "a whole protocol names it"
    return set(split_of(campaign, data, library.open_data(campaign.data_file)).held_out.values())


def _touches(sources: list[str]) -> Iterator[tuple[str, int]]:
    """Each of these examples with each use that it had."""
    for start in range(0, len(sources), AT_ONCE):
        found = UsedExample.objects.filter(source__in=sources[start : start + AT_ONCE])
        yield from found.values_list("source", "use")


def _sources(dataset: Dataset, indexes: list[int]) -> dict[int, str]:
    return {index: content_hash(dataset.images([index])[0]) for index in indexes}


def _require_apart(split: Split) -> None:
    reported = {source: index for index, source in reversed(split.held_out.items())}
    pairs = [(index, reported[source]) for index, source in split.development.items() if source in reported]
    if pairs:
        named = _first_few([f"development case {own} is held-out case {other}" for own, other in pairs])
        message = f"the same example is in both sets: {named}. Leave each out of one of the sets."
        raise InputError(message, "data.development")


def _require_untried(draft: Campaign, split: Split) -> None:
    """Choosing other development cases does not make the earlier ones fresh again."""
    tried = set(Case.objects.filter(campaign__trial_of=draft).order_by().values_list("source", flat=True))
    if indexes := [str(index) for index, source in split.held_out.items() if source in tried]:
        message = (
            f"this draft's trials ran on cases that it now holds out: {_first_few(indexes)}. Leave them out."
        )
        raise InputError(message, "data.cases")


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + f", and {len(names) - NAMED:,} more" * (len(names) > NAMED)
