"""Accuracy against epsilon and failure against strength, as plain data from plain records.

The site and the audit both call `curves`, one with rows of its database and the other with those of a bundle.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from solver.evidence import CleanOutcome
from solver.generation.counting import Totals, series_of
from solver.intervals import clopper_pearson
from solver.protocol import Protocol
from solver.states import State
from solver.statistics import curve_notes
from solver.threats.ball import Ball
from solver.threats.norms import Norm
from solver.threats.semantic import Semantic
from solver.threats.text import Text
from solver.threats.unrestricted import Unrestricted

FORMAT = 1
RADIUS_STEPS, STRENGTH_STEPS = 40, 20
SAMPLE_RISK = 0.05


class Swept(NamedTuple):
    """The radii to which sweeps have taken one case."""

    proved: float | None = None
    checkable: float | None = None
    """The largest whose proof does not rest on the solver's word."""
    broken: float | None = None
    contested: float | None = None


class Standing(NamedTuple):
    """What the curves need of a case, or of several that are alike. The last four fields are those of `Swept`."""

    cases: int
    clean_outcome: str
    state: str
    solver_attested: bool = False
    distance: float | None = None
    """Of the witness that its state rests on."""
    distance_floor: float | None = None
    proved: float | None = None
    checkable: float | None = None
    broken: float | None = None
    contested: float | None = None


class Sample(NamedTuple):
    """The radii of a sweep that drew its cases at random, and all that it drew."""

    radii: Sequence[float]
    standings: Iterable[Sequence[Any]]


def curves(
    protocol: Protocol,
    standings: Iterable[Sequence[Any]],
    swept_radii: Iterable[float] = (),
    totals: Totals | None = None,
    samples: Iterable[Sample] = (),
) -> dict[str, Any]:
    """`standings` have the fields of `Standing`. A curve that does not suit the threat is None."""
    threat, table = protocol.threat, _Table.of(standings)
    accuracy = (
        _accuracy(protocol, threat, table, set(swept_radii), samples) if isinstance(threat, Ball) else None
    )
    strength = (
        _strength(protocol, threat, table, totals or {}) if isinstance(threat, Semantic | Text) else None
    )
    return {"format": FORMAT, "accuracy": accuracy, "strength": strength}


def norm_of(threat: Ball) -> Norm:
    """That of the radii."""
    return threat.distance_norm if isinstance(threat, Unrestricted) else threat.ball_norm


def declared_radius(threat: Ball) -> float | None:
    return None if isinstance(threat, Unrestricted) else threat.radius


@dataclass(frozen=True)
class _Table:
    """The standings that are right when clean, as columns. NaN is a missing number, and compares as false."""

    cases: int
    unscored: int
    weight: np.ndarray
    state: np.ndarray
    attested: np.ndarray
    distance: np.ndarray
    distance_floor: np.ndarray
    swept: np.ndarray
    """[4, N], in the order of `Swept`."""

    @classmethod
    def of(cls, standings: Iterable[Sequence[Any]]) -> "_Table":
        rows = np.array(list(standings), dtype=object).reshape(-1, len(Standing._fields))
        weight, outcome = rows[:, 0].astype(int), rows[:, 1]
        correct = rows[outcome == CleanOutcome.CORRECT.value]
        numbers = correct[:, 4:].astype(float).T
        counts = int(weight.sum()), int(weight[outcome == ""].sum())
        columns = correct[:, 0].astype(float), correct[:, 2], correct[:, 3].astype(bool)
        return cls(*counts, *columns, numbers[0], numbers[1], numbers[2:])

    def count(self, chosen: np.ndarray) -> int:
        return int(self.weight @ chosen.astype(float))

    def where(self, state: State, values: np.ndarray | float) -> np.ndarray:
        return np.where(self.state == state.value, values, np.nan)


@dataclass(frozen=True)
class Reach:
    """For each case, the largest radius at which it holds and the least at which it fails. NaN if there is none."""

    proved: np.ndarray
    checkable: np.ndarray
    broken: np.ndarray
    contested: np.ndarray
    conflict: np.ndarray


def reach_of(threat: Ball, standings: Iterable[Sequence[Any]]) -> Reach:
    """Of those that are right when clean, in order."""
    return _reach(threat, _Table.of(standings))


def _reach(threat: Ball, table: _Table) -> Reach:
    declared = np.inf if isinstance(threat, Unrestricted) else threat.radius
    distance, floor = _in_the_balls_norm(threat, table, declared)
    certified = table.where(State.CERTIFIED, declared)
    proved = np.fmax(np.fmax(certified, floor), table.swept[0])
    checkable = np.fmax(np.where(table.attested, np.nan, certified), table.swept[1])
    broken = np.fmin(table.where(State.BROKEN, distance), table.swept[2])
    contested = np.fmin(table.where(State.CONTESTED, distance), table.swept[3])
    conflict = (table.state == State.CONFLICT.value) | (np.fmin(broken, contested) <= proved)
    proved, checkable, broken, contested = np.where(conflict, np.nan, [proved, checkable, broken, contested])
    return Reach(proved, checkable, broken, contested, conflict)


def _in_the_balls_norm(threat: Ball, table: _Table, declared: float) -> tuple[np.ndarray, np.ndarray]:
    """A witness's radius, and the last that a closest search cleared. Another norm's distances tell neither."""
    if threat.distance_norm is not norm_of(threat):
        return np.full_like(table.distance, declared), np.full_like(table.distance, np.nan)
    # A witness may lie exactly at the floor, and the search saw nothing outside the declared ball.
    floor = np.nextafter(np.minimum(table.distance_floor, declared), -np.inf)
    return np.fmin(table.distance, declared), np.where(floor > 0, floor, np.nan)


def _accuracy(
    protocol: Protocol, threat: Ball, table: _Table, swept: set[float], samples: Iterable[Sample]
) -> dict[str, Any]:
    reach, declared = _reach(threat, table), declared_radius(threat)
    if declared != 0 and not protocol.system.is_random:
        reach = _with_clean_runs(reach)
    within = np.inf if declared is None else declared
    curve = {
        "norm": norm_of(threat).value,
        "declared": declared,
        "cases": table.cases,
        "swept_radii": sorted(swept),
        "rests_on": {
            "certified": table.count(table.state == State.CERTIFIED.value),
            "distance_floors": table.count(~np.isnan(_in_the_balls_norm(threat, table, within)[1])),
            "witnesses": table.count(table.state == State.BROKEN.value),
            "sweep_proofs": table.count(~np.isnan(table.swept[0])),
            "sweep_witnesses": table.count(~np.isnan(table.swept[2:]).all(axis=0)),
        },
        "conflicts": table.count(reach.conflict),
        "broken_only_by_sweeps": table.count((reach.broken <= within) & (table.state != State.BROKEN.value)),
        "points": [_point(table, reach, radius) for radius in _radii(declared, swept, reach)],
        "estimates": [each for sample in samples for each in _estimates(threat, sample)],
    }
    return curve | {"notes": curve_notes.on_accuracy(protocol, threat, curve)}


def _with_clean_runs(reach: Reach) -> Reach:
    """A ball of radius 0 holds only the original, on which the system is known to be right."""
    at_zero = np.where(reach.conflict | (np.fmin(reach.broken, reach.contested) <= 0), np.nan, 0)
    return replace(reach, proved=np.fmax(reach.proved, at_zero), checkable=np.fmax(reach.checkable, at_zero))


def _estimates(threat: Ball, sample: Sample) -> list[dict[str, Any]]:
    """A sample hardly narrows the band of all the cases, but its own band estimates their accuracy."""
    table = _Table.of(sample.standings)
    reach = _reach(threat, table)
    return [
        {
            "radius": point["radius"],
            "sample": table.cases,
            "floor": point["floor"],
            "ceiling": point["ceiling"],
            "low": round(clopper_pearson(point["floor"], table.cases, SAMPLE_RISK)[0], 6),
            "high": round(clopper_pearson(point["ceiling"], table.cases, SAMPLE_RISK)[1], 6),
        }
        for point in (_point(table, reach, radius) for radius in sample.radii)
    ]


def _radii(declared: float | None, swept: set[float], reach: Reach) -> list[float]:
    known = np.concatenate([reach.proved, reach.broken, reach.contested])
    end = float(known[np.isfinite(known)].max(initial=0)) if declared is None else declared
    beyond = [radius for radius in _steps(max(swept, default=0), RADIUS_STEPS) if radius > end]
    return sorted({*_steps(end, RADIUS_STEPS), *beyond, *swept})


def _steps(end: float, count: int) -> list[float]:
    """Rounded to the numbers that a person would write, but with the end exact."""
    return sorted({*(float(f"{end * step / count:.12g}") for step in range(count)), end})


def _point(table: _Table, reach: Reach, radius: float) -> dict[str, Any]:
    floor, broken = table.count(reach.proved >= radius), reach.broken <= radius
    ceiling = table.count(~broken) + table.unscored
    return {
        "radius": radius,
        "floor": floor,
        "solver_attested": floor - table.count(reach.checkable >= radius),
        "ceiling": ceiling,
        "uncontested_ceiling": ceiling - table.count(~broken & (reach.contested <= radius)),
    }


def _strength(protocol: Protocol, threat: Semantic | Text, table: _Table, totals: Totals) -> dict[str, Any]:
    """A case whose failures were only counted has no distance, so it enters at the far end."""
    is_text = isinstance(threat, Text)
    end = float(np.fmax.reduce(table.distance, initial=threat.share)) if isinstance(threat, Text) else 1.0
    distance = np.fmin(table.distance, end)
    broken, contested = table.where(State.BROKEN, distance), table.where(State.CONTESTED, distance)
    curve = {
        "measure": "share of words changed" if is_text else "overall strength",
        "cases": int(table.weight.sum()),
        "points": [
            {"strength": at, "broken": table.count(broken <= at), "contested": table.count(contested <= at)}
            for at in _steps(end, STRENGTH_STEPS)
        ],
        "series": series_of(threat, totals) if isinstance(threat, Semantic) else [],
    }
    return curve | {"notes": curve_notes.on_strength(protocol, curve)}
