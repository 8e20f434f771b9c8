"""Keeping held-out cases apart from development cases, and counting how often they have been used."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from evalsite.batching import batched
from evalsite.campaigns.inputs import drafts, library
from evalsite.campaigns.models import Amendment, Campaign, Case, Use, UsedExample
from evalsite.campaigns.words.usage import Usage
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
    if campaign.origin:
        return Usage(**campaign.origin["held_out"])
    return _usage_when(campaign, campaign.launched, Use.objects.count())


@lru_cache(maxsize=64)
def _usage_when(campaign: Campaign, launched: datetime, all_uses: int) -> Usage:
    """Uses are only ever added, so their number tells whether a polled page's answer still holds."""
    return _usage(campaign)


def _usage(campaign: Campaign) -> Usage:
    histories = _histories(campaign)
    uses = Use.objects.in_bulk({use for each in histories for use in each})
    reported = {pk: (use.campaign_id, use.tombstone_id) for pk, use in uses.items() if use.held_out}
    own = [pk for pk, user in reported.items() if user == (campaign.pk, None)]
    earlier = {pk for pk in reported if not own or pk < min(own)}
    return Usage(
        cases=histories.total(),
        uses=len(reported),
        uses_before=len(earlier),
        own_uses=len(own),
        campaigns=len(set(reported.values())),
        most_for_a_case=max((len(each & reported.keys()) for each in histories), default=0),
        cases_used_before=sum(count for each, count in histories.items() if each & earlier),
        development_cases=sum(count for each, count in histories.items() if each - reported.keys()),
        is_trial=campaign.trial_of_id is not None,
    )


def _histories(campaign: Campaign) -> Counter[frozenset[int]]:
    """For each set of uses, how many of the campaign's examples had just those."""
    histories: Counter[frozenset[int]] = Counter()
    for batch in batched(_own_sources(campaign), AT_ONCE):
        uses: dict[str, list[int]] = {source: [] for source in batch}
        for source, use in UsedExample.objects.filter(source__in=batch).values_list("source", "use"):
            uses[source].append(use)
        histories.update(map(frozenset, uses.values()))
    return histories


def _own_sources(campaign: Campaign) -> Iterable[str]:
    """Each once."""
    if not campaign.is_draft:
        return campaign.cases.order_by("source").values_list("source", flat=True).distinct().iterator()
    data = drafts.protocol_of(campaign).data
    assert campaign.data_file, "a whole protocol names it"
    return set(split_of(campaign, data, library.open_data(campaign.data_file)).held_out.values())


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
