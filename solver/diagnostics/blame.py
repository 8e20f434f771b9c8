"""Finding the part of the system at which an attack goes wrong."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solver.attacks.region import Region
from solver.diagnostics.bench import Bench, Showing
from solver.diagnostics.diagnosis import Culprit
from solver.diagnostics.probes import Probe, probe
from solver.evidence import Case
from solver.system import RandomStage, System

MOST_CASES = 8
FAITHFUL = 0.25
"""The least share of a promised rise in the loss that a part must pass on."""

MODEL = Culprit(place="system.model", name="the model")
OUTPUTS = Culprit(place="system.model", name="the model's outputs")
ATTACK = Culprit(place="search.attacks", name="the attack's settings")
CAP = Culprit(place="search.max_passes", name="the cap on passes")


@dataclass(frozen=True)
class Blame:
    culprit: Culprit
    reason: str
    """A sentence."""


def stage_at(system: System, position: int) -> Culprit:
    """The model comes after the last stage."""
    if position == len(system.stages):
        return MODEL
    stage = system.stages[position]
    return Culprit(place=f"system.stages.{position}", name=f"stage {position + 1}, {stage.describe()}")


def rule_of(system: System) -> Culprit:
    assert system.guard
    return Culprit(place="system.reject", name=f"the rejection rule, {system.guard.detector.describe()}")


def locate(bench: Bench, missed: Sequence[Showing]) -> Blame:
    """Why the attacks did poorly on these cases. The most direct evidence comes first."""
    tried = [showing for showing in missed if showing.tries][:MOST_CASES]
    follows_gradients = tried and bench.subject.gradient_attacks
    return (
        (dead_end(bench, tried) if follows_gradients else None)
        or rejection(bench, tried)
        or (_false_promise(bench, [showing.case for showing in tried]) if follows_gradients else None)
        or _by_declaration(bench)
    )


def dead_end(bench: Bench, missed: Sequence[Showing]) -> Blame | None:
    """Follow the gradient back from the loss, to the first place where it is zero or not finite for most cases."""
    system, missed = bench.subject.system, missed[:MOST_CASES]
    points = np.stack([showing.tries[-1].result.point for showing in missed])
    gradients = _probe(bench, [showing.case for showing in missed], points).gradients
    norms = [np.linalg.norm(level, axis=1) for level in gradients]
    dead = [level for level, norm in enumerate(norms) if np.mean(np.isfinite(norm) & (norm > 0)) <= 0.5]
    if not dead:
        return None
    if (level := dead[-1]) == len(norms) - 1:
        return Blame(
            OUTPUTS, "The outputs are so far apart that the loss is flat: it has no gradient to pass back."
        )
    found = "zero" if np.isfinite(norms[level]).all() else "not finite"
    size = np.median(norms[level + 1][np.isfinite(norms[level + 1])])
    reason = f"Going back, the gradient's norm is {size:.3g} at its output and {found} at its input"
    return Blame(stage_at(system, level), f"{reason}{_obstacle(system, level)}.")


def rejection(bench: Bench, missed: Sequence[Showing]) -> Blame | None:
    caught = [
        any(each.answer.lead < 0 and each.answer.rejected > 0.5 for each in shown.tries) for shown in missed
    ]
    if not caught or np.mean(caught) < 0.5:
        return None
    return Blame(
        rule_of(bench.subject.system), "The attack finds wrong answers, but only ones that are rejected."
    )


def randomness(system: System) -> Blame:
    position = next(at for at, stage in enumerate(system.stages) if isinstance(stage, RandomStage))
    return Blame(stage_at(system, position), "What the attack sees changes from one draw to the next.")


def unsteadiness(bench: Bench, points: np.ndarray) -> Blame:
    """On a system that declares no randomness: the first part that answers the same input in two ways."""
    system = bench.subject.system
    together = list(system.walk(points, {}))
    alone = [
        np.concatenate(stage)
        for stage in zip(*(system.walk(point[None], {}) for point in points), strict=True)
    ]
    differing = [
        at for at, pair in enumerate(zip(together, alone, strict=True)) if not np.allclose(*pair, atol=1e-5)
    ]
    reason = "It gives different results for the same input, through undeclared randomness or the rest of its batch."
    return Blame(stage_at(system, min(differing, default=len(system.stages))), reason)


def _false_promise(bench: Bench, cases: list[Case]) -> Blame | None:
    """Take one step. At each level, the gradient times the real change there promises a rise in the loss.

    A part whose derivative describes it passes that promise on, about unchanged, from its input to its output.
    """
    subject, originals = bench.subject, np.stack([case.original for case in cases])
    region = Region.around(originals, subject.threat.ball_norm, subject.radius, subject.threat.encoding)
    before = _probe(bench, cases, originals)
    direction = np.nan_to_num(before.gradients[0], posinf=0, neginf=0).reshape(originals.shape)
    after = _probe(
        bench, cases, region.encode(region.project(originals + region.stride(originals, direction)))
    )
    levels = zip(before.gradients, before.values, after.values, strict=True)
    promises = [float(np.median((gradient * (new - old)).sum(axis=1))) for gradient, old, new in levels]
    for level, (promised, kept) in enumerate(itertools.pairwise(promises)):
        if promised > 0 and kept < FAITHFUL * promised:
            reason = f"Its derivative promises that a step raises the loss by {promised:.3g}, and it gives {kept:.3g}"
            return Blame(stage_at(subject.system, level), f"{reason}{_obstacle(subject.system, level)}.")
    return None


def _by_declaration(bench: Bench) -> Blame:
    system = bench.subject.system
    for position, stage in enumerate(system.stages):
        if stage.obstacle:
            return Blame(
                stage_at(system, position), f"It is the likeliest cause{_obstacle(system, position)}."
            )
    if system.is_random:
        return randomness(system)
    return Blame(
        ATTACK,
        "No part of the system was seen to mislead it, so its steps or budget do not suit this system.",
    )


def _probe(bench: Bench, cases: list[Case], points: np.ndarray) -> Probe:
    streams = [bench.stream(case.index, "blame") for case in cases]
    return probe(bench, bench.subject.gradient_attacks[0].aim, cases, points, streams)


def _obstacle(system: System, position: int) -> str:
    obstacle = system.stages[position].obstacle if position < len(system.stages) else ""
    return f": {obstacle}" if obstacle else ""
