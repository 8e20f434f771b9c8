"""A local search for the mildest change that fails.

From a failure it steps to milder neighbours that still fail. From anywhere else it climbs the margin, keeping
to changes that are milder than the best failure so far. Its step halves whenever no neighbour is better.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from solver.generation.collector import Collector, Seen
from solver.generation.keeping import doubt
from solver.generation.random import drawn
from solver.generation.rendering import try_all
from solver.protocol import SearchSpec
from solver.threats import Parameters
from solver.threats.semantic import Semantic

NEIGHBOURS = 8
SCOUTS = 16
FIRST_STEP, LAST_STEP = 0.2, 0.002
"""As shares of each axis's range. A climb that has not failed yet gives up sooner."""
LAST_CLIMBING_STEP = 0.04
KNOWN_STARTS = 2
APART = 0.3
"""Two starts differ by at least this share of some axis's range."""


class Standing(IntEnum):
    """Best first. A rule's doubt comes before failing, so that the search stays where a failure would count."""

    FAILS = 0
    HOLDS = 1
    FAILS_IN_DOUBT = 2
    HOLDS_IN_DOUBT = 3
    OUT = 4
    """Infeasible, or dismissed by the rule."""


@dataclass(frozen=True)
class Spot:
    values: np.ndarray
    strength: float
    standing: Standing
    lead: float

    @property
    def is_climbing(self) -> bool:
        return self.standing in (Standing.HOLDS, Standing.HOLDS_IN_DOUBT)

    def merit(self) -> tuple[int, float]:
        """The less, the better."""
        return self.standing, -self.lead if self.is_climbing else self.strength


def search(collector: Collector, threat: Semantic, spec: SearchSpec) -> None:
    refiner = Refiner(collector, threat, spec.refinements)
    for start in refiner.known_starts():
        refiner.improve(start)
    while not refiner.is_done and (scouts := refiner.scout()):
        refiner.improve(min(scouts, key=Spot.merit))


class Refiner:
    def __init__(self, collector: Collector, threat: Semantic, allowance: int) -> None:
        self.collector, self.threat, self.allowance = collector, threat, allowance
        self.axes, self.stream = threat.axes(), collector.stream("refine")
        self.spans = np.array([axis.high - axis.low for axis in self.axes])
        self.mildest = np.array([axis.mildest for axis in self.axes])
        self.has_strength = np.array([axis.neutral is not None for axis in self.axes])
        self.floor = threat.strength(self._parameters(self.mildest))
        self.ceiling = math.inf
        """The strength of the mildest failure so far."""

    @property
    def is_done(self) -> bool:
        return self.allowance <= 0 or self.ceiling <= self.floor or self.collector.is_spent

    def known_starts(self) -> list[Spot]:
        """The best that earlier methods found, in places well apart."""
        spots, starts = self._noted(self.collector.tried()), list[Spot]()
        while spots and len(starts) < KNOWN_STARTS:
            starts.append(min(spots, key=Spot.merit))
            spots = [
                spot for spot in spots if (np.abs(spot.values - starts[-1].values) > APART * self.spans).any()
            ]
        return starts

    def scout(self) -> list[Spot]:
        places = map(self.threat.values_of, drawn(self.threat, self.stream, SCOUTS))
        return self._try([self._no_stronger(np.array(values), 0.97 * self.ceiling) for values in places])

    def improve(self, spot: Spot) -> None:
        step = FIRST_STEP
        while not self.is_done and step >= (LAST_CLIMBING_STEP if spot.is_climbing else LAST_STEP):
            best = min([spot, *self._try(self._neighbours(spot, step))], key=Spot.merit)
            spot, step = best, step / 2 if best is spot else step

    def _neighbours(self, spot: Spot, step: float) -> list[np.ndarray]:
        """One lies straight towards no change, and one drops an axis, which is the only way to undo a flip."""
        places = spot.values + step * self.spans * self.stream.standard_normal((NEIGHBOURS, len(self.axes)))
        if spot.is_climbing:
            return [self._no_stronger(place, 0.97 * self.ceiling) for place in places]
        places[:2], dropped = spot.values, self.stream.integers(len(self.axes))
        places[1, dropped] = self.mildest[dropped]
        limits = spot.strength - (spot.strength - self.floor) * 2 * step * self.stream.random(NEIGHBOURS)
        return list(map(self._no_stronger, places, limits))

    def _no_stronger(self, values: np.ndarray, limit: float) -> np.ndarray:
        """Within the ranges, and drawn towards the mildest change until its strength is about `limit`."""
        parameters = self._parameters(values)
        values, strength = np.array(self.threat.values_of(parameters)), self.threat.strength(parameters)
        if strength <= max(limit, self.floor):
            return values
        share = max(0.0, limit - self.floor) / (strength - self.floor)
        return np.where(self.has_strength, self.mildest + share * (values - self.mildest), values)

    def _parameters(self, values: np.ndarray) -> Parameters:
        return self.threat.parameters_of(
            [axis.nearest(value) for axis, value in zip(self.axes, values.tolist(), strict=True)]
        )

    def _try(self, places: list[np.ndarray]) -> list[Spot]:
        """Repeats use up the allowance too, so the search ends even where there are few settings."""
        proposals = list(map(self._parameters, places[: self.allowance]))
        self.allowance -= len(proposals)
        return self._noted(zip(proposals, try_all(self.collector, self.threat, proposals), strict=False))

    def _noted(self, tried: Iterable[tuple[Parameters, Seen]]) -> list[Spot]:
        spots = [
            Spot(
                np.array(self.threat.values_of(each)), self.threat.strength(each), _standing(seen), seen.lead
            )
            for each, seen in tried
        ]
        self.ceiling = min(
            [self.ceiling, *(spot.strength for spot in spots if spot.standing is Standing.FAILS)]
        )
        return spots


def _standing(seen: Seen) -> Standing:
    """On a random system every draw must fail, or the search would end where failure is too rare to confirm."""
    fails = seen.share == 1
    match doubt(seen.verdict) if seen.feasible else None:
        case 0:
            return Standing.FAILS if fails else Standing.HOLDS
        case 1:
            return Standing.FAILS_IN_DOUBT if fails else Standing.HOLDS_IN_DOUBT
    return Standing.OUT
