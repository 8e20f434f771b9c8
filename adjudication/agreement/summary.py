"""How well raters agree. Each figure is a number, or is undefined for a stated reason."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from adjudication.agreement import coefficients
from adjudication.agreement.bootstrap import bootstrap
from adjudication.agreement.confusion import Confusion, confusion
from adjudication.agreement.ratings import Ratings, Triple


class Undefined(StrEnum):
    NO_READS = "there are no reads"
    NO_SHARED_ITEMS = "no item was read by two readers"
    ONE_LABEL = "every read of a shared item gave the same label, so chance explains the agreement"
    NO_ORDER = "the labels were given no order"
    ONE_ITEM = "only one item was read by two readers"
    NO_VARIATION = "the shared items are too alike for resampling to show the uncertainty"


@dataclass(frozen=True)
class Figure:
    value: float | None
    reason: Undefined | None = None
    """Why there is no value."""

    def __str__(self) -> str:
        return f"undefined: {self.reason}" if self.value is None else f"{self.value:.3f}"


@dataclass(frozen=True)
class Alpha(Figure):
    interval: tuple[float, float] | None = None
    interval_reason: Undefined | None = None
    """Why there is no interval."""


@dataclass(frozen=True)
class Agreement:
    items: int
    shared_items: int
    """Those with two reads or more."""
    raters: int
    reads: int
    repeats: int
    """Reads that were left out, because the rater had read the item before."""
    raw: Figure
    alpha: Alpha
    """Nominal."""
    ordinal_alpha: Alpha
    kappa: Figure
    ac1: Figure
    confusion: Confusion
    confidence: float


def agreement(
    reads: Iterable[Triple] | Ratings,
    order: Sequence[Hashable] | None = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Agreement:
    """`order` lists the labels from lowest to highest, and must hold every one that is used."""
    ratings = reads if isinstance(reads, Ratings) else Ratings.of(reads)
    reason, shared = _why_undefined(ratings), ratings.shared
    raw = coefficients.raw_agreement(shared) if shared.shape[0] else 0.0
    return Agreement(
        items=len(ratings.items),
        shared_items=shared.shape[0],
        raters=len(ratings.raters),
        reads=len(ratings.item),
        repeats=ratings.repeats,
        raw=Figure(raw) if shared.shape[0] else Figure(None, reason),
        alpha=_alpha(ratings, None, confidence, seed),
        ordinal_alpha=_no_alpha(Undefined.NO_ORDER)
        if order is None
        else _alpha(ratings, order, confidence, seed),
        kappa=Figure(None, reason) if reason else Figure(coefficients.fleiss_kappa(raw, ratings.counts)),
        ac1=Figure(None, reason) if reason else Figure(coefficients.gwet_ac1(raw, ratings.counts)),
        confusion=confusion(ratings),
        confidence=confidence,
    )


def _why_undefined(ratings: Ratings) -> Undefined | None:
    if not ratings.items:
        return Undefined.NO_READS
    if not ratings.shared.shape[0]:
        return Undefined.NO_SHARED_ITEMS
    return Undefined.ONE_LABEL if np.count_nonzero(ratings.shared.sum(axis=0)) < 2 else None


def _alpha(ratings: Ratings, order: Sequence[Hashable] | None, confidence: float, seed: int) -> Alpha:
    if reason := _why_undefined(ratings):
        return _no_alpha(reason)
    items = ratings.shared.shape[0]
    alpha = coefficients.nominal_alpha(ratings.shared) if order is None else _ordinal(ratings, order)
    if interval := bootstrap(alpha, items, confidence, seed):
        return Alpha(alpha(np.ones(items)), interval=interval)
    reason = Undefined.ONE_ITEM if items == 1 else Undefined.NO_VARIATION
    return Alpha(alpha(np.ones(items)), interval_reason=reason)


def _ordinal(ratings: Ratings, order: Sequence[Hashable]) -> coefficients.Weighted:
    places = {label: place for place, label in enumerate(order)}
    if missing := [label for label in ratings.labels if label not in places]:
        raise ValueError(f"The order lacks the label {missing[0]!r}.")
    return coefficients.ordinal_alpha(
        ratings.shared[:, np.argsort([places[each] for each in ratings.labels])]
    )


def _no_alpha(reason: Undefined) -> Alpha:
    return Alpha(None, reason, interval_reason=reason)
