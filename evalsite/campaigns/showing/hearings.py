"""All that people said of one item, for a case's page."""

from collections.abc import Sequence
from dataclasses import dataclass

from adjudication import studies
from adjudication.models import Enrolment, Item, Judgment, Resolution, Study
from adjudication.settling import Basis
from evalsite.batching import batched


@dataclass(frozen=True)
class Statement:
    judgment: Judgment
    enrolment: Enrolment


@dataclass(frozen=True)
class Hearing:
    item: Item
    statements: list[Statement]
    resolution: Resolution | None
    """The one in force."""
    adjudicator: Enrolment | None
    is_reopened: bool


def hearings_of(study: Study | None, keys: Sequence[str]) -> dict[str, Hearing]:
    """By key. One that readers were never offered is left out."""
    if study is None:
        return {}
    judgments = studies.judgments(study, keys)
    enrolments = {each.reader_id: each for each in study.enrolments.select_related("reader__outsider")}
    items = (item for batch in batched(keys) for item in _items(study, batch))
    return {item.key: _hearing(item, judgments[item.key], enrolments) for item in items}


def _items(study: Study, keys: Sequence[str]) -> list[Item]:
    return list(study.items.filter(key__in=keys).prefetch_related("resolutions"))


def _hearing(item: Item, judgments: list[Judgment], enrolments: dict[int, Enrolment]) -> Hearing:
    latest = max(item.resolutions.all(), key=lambda each: each.pk, default=None)
    is_reopened = latest is not None and latest.basis == Basis.REOPENED
    return Hearing(
        item,
        [Statement(each, enrolments[each.reader_id]) for each in judgments],
        None if is_reopened else latest,
        enrolments.get(latest.by_id) if latest and latest.by_id else None,
        is_reopened,
    )
