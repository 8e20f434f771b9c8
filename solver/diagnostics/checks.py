"""One function for each sign of a failing attack (Carlini et al. 2019; Pintor et al. 2022)."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from solver.attacks.aims import Evasion
from solver.attacks.descent import GradientAttack
from solver.attacks.ledger import Stop
from solver.diagnostics import blame, remedies
from solver.diagnostics.bench import Showing, Try
from solver.diagnostics.blame import Blame
from solver.diagnostics.curves import best_so_far
from solver.diagnostics.diagnosis import Check, Remedy, Sign, Verdict
from solver.diagnostics.experiments import CURVE_LENGTH, LONGER, Experiments
from solver.diagnostics.subject import Subject, length_of
from solver.evidence import Case

NO_GRADIENTS = "The attacks follow no gradients."
CLEARLY = 0.1
"""The share of a case's original lead by which one attack must be ahead to have beaten another."""
LATE_RISE = 0.02
LEAST_AGREEMENT = 0.2


def dead_gradients(runs: Experiments) -> Check:
    """One attack with sound gradients is enough for a case."""
    sign, tried = Sign.DEAD_GRADIENTS, [showing for showing in runs.declared if showing.tries]
    if not runs.subject.gradient_attacks:
        return skipped(sign, NO_GRADIENTS)
    dead = [showing for showing in tried if not any(each.result.health.is_sound for each in showing.tries)]
    health = [each.result.health for showing in tried for each in showing.tries]
    evidence = (
        f"Of {sum(each.taken for each in health):,} gradients, {sum(each.zero for each in health):,} were zero and "
        f"{sum(each.non_finite for each in health):,} were not finite. "
        f"There was a gradient to follow on {len(tried) - len(dead)} of {len(tried)} cases."
    )
    if not _are_many(dead, tried):
        return passed(sign, evidence)
    system = runs.subject.system
    elsewhere = Blame(blame.rule_of(system) if system.guard else blame.MODEL, "The gradient is lost in it.")
    cause = blame.dead_end(runs.bench, dead) or elsewhere
    meaning = "With no direction to follow, the attack only tries random points."
    return found(sign, evidence, cause, meaning, remedies.better_attack(runs.subject))


def one_step(runs: Experiments) -> Check:
    if not runs.subject.gradient_attacks:
        return skipped(Sign.ONE_STEP, NO_GRADIENTS)
    meaning = "Further steps should only help, so they are being led astray or are too short."
    return _contest(Sign.ONE_STEP, runs, "A single step", runs.one_step, meaning)


def black_box(runs: Experiments) -> Check:
    if runs.black_box_attack is None:
        return skipped(Sign.BLACK_BOX, "The attacks see only labels, so no search knows less.")
    meaning = "A search that knows less should not win, so what the attack follows is hiding failures."
    return _contest(
        Sign.BLACK_BOX, runs, f"A run of {runs.black_box_attack.describe()}", runs.black_box, meaning
    )


def unbounded(runs: Experiments) -> Check:
    """A case counts against the attack only if some image is known to be a failure for it."""
    sign, diameter = Sign.UNBOUNDED, runs.subject.diameter
    fallen = {
        shown.case.index for shown in itertools.chain(runs.declared, *runs.sweep.values()) if shown.fails
    }
    standing = [case for case in runs.cases if case.index not in fallen]
    breakable = [case for case in standing if _can_fail(runs, case)]
    if standing and not (fallen or breakable):
        return skipped(
            sign, "No image in the sample is a failure for any of its cases, so there may be none."
        )
    retried = runs.second_chance(breakable, diameter)
    missed = [showing for showing in retried if not showing.fails]
    evidence = f"With any change allowed, short runs made {_share(fallen, runs.cases)} fail."
    evidence += f" Full runs on {len(retried)} of the rest missed {len(missed)}." if retried else ""
    if not _are_many(missed, runs.cases, most=2):
        return passed(sign, evidence)
    meaning = "Swapping the image for another one of the sample would have succeeded."
    return _found_on(sign, runs, missed, evidence, meaning)


def epsilon(runs: Experiments) -> Check:
    sign, radii = Sign.EPSILON, list(runs.sweep)
    counts = [f"{_failing(showings)} at {radius:.3g}" for radius, showings in runs.sweep.items()]
    evidence = f"Of {len(runs.cases)} cases, those that failed were {', '.join(counts)}."
    if lost := _lost_by_widening(runs):
        meaning = "A larger ball holds the smaller one, so success should never fall."
        return _found_on(sign, runs, lost, evidence, meaning)
    widest = runs.sweep[radii[-2 if runs.subject.gradient_attacks and len(radii) > 2 else -1]]
    if _is_flat(runs, runs.sweep[radii[0]], widest):
        meaning = (
            "More room should bring a working attack nearer to success, and this one stays where it was."
        )
        return _found_on(sign, runs, [showing for showing in widest if not showing.fails], evidence, meaning)
    return passed(sign, evidence)


def still_moving(runs: Experiments) -> Check:
    """A late rise may be luck, so a longer run must bear it out."""
    sign, attack = Sign.STILL_MOVING, runs.longest
    if length_of(attack) > CURVE_LENGTH:
        return skipped(sign, f"A whole run of {attack.describe()} is too long to repeat here.")
    whole = runs.whole_runs[attack]
    moving = [showing for showing in whole if not showing.fails and _rises_late(best_so_far(showing))]
    evidence = (
        f"In {attack.name()}, the last tenth of the run still raised the loss on {_share(moving, whole)}."
    )
    if not _are_many(moving, whole, share=0.5):
        return passed(sign, evidence)
    improved = _beaten(runs, _pooled(whole, runs.declared), runs.longer_run, CLEARLY / 2)
    evidence += f" A run {LONGER} times as long did clearly better on {len(improved)}."
    if not _are_many(improved, whole, share=0.5):
        return passed(sign, evidence)
    meaning = "The attack stops before it has converged."
    if _hit_the_cap(runs.subject, whole):
        return _found_on(sign, runs, whole, evidence, meaning)
    cause = Blame(blame.ATTACK, f"It has only {length_of(attack):,} steps or queries.")
    return found(sign, evidence, cause, meaning, remedies.more_steps(runs.subject, LONGER))


def lost_iterate(runs: Experiments) -> Check:
    sign = Sign.LOST_ITERATE
    if runs.subject.system.is_random:
        return skipped(sign, "On a random system, one iterate's success may be luck.")
    showings = itertools.chain(runs.declared, *runs.sweep.values())
    reached = [each for shown in showings for each in shown.tries if each.result.first_success is not None]
    lost = [each for each in reached if not each.answer.fails]
    if not reached:
        return skipped(sign, "No iterate succeeded, at any epsilon.")
    evidence = (
        f"Of {len(reached)} runs that reached a failure, {len(lost)} returned a point that does not fail."
    )
    if not _are_many(lost, reached, most=2):
        return passed(sign, evidence)
    cause = Blame(blame.ATTACK, "It returns another point than the one that succeeded.")
    if flipped := [each.result.point for each in lost if each.result.failed]:
        cause = blame.unsteadiness(runs.bench, np.stack(flipped[: blame.MOST_CASES]))
    remedy = None if flipped else remedies.better_attack(runs.subject)
    return found(sign, evidence, cause, "Failures that the search has already found go uncounted.", remedy)


def surrogate(runs: Experiments) -> Check:
    sign, system = Sign.SURROGATE, runs.subject.system
    if not runs.subject.gradient_attacks:
        return skipped(sign, "The attacks ask the real system itself.")
    deceived = [
        shown
        for shown in runs.declared
        if not shown.fails and any(_is_illusion(runs, each) for each in shown.tries)
    ]
    evidence = (
        f"On {_share(deceived, runs.declared)}, the attack saw a failure that the real system did not repeat."
    )
    if not _are_many(deceived, runs.declared):
        return passed(sign, evidence)
    twin = Blame(blame.MODEL, "The twin that lends its gradients answers differently from the model itself.")
    cause = blame.rejection(runs.bench, deceived) or (blame.randomness(system) if system.is_random else twin)
    meaning = "The attack is solving a different problem from the one that the deployed system poses."
    return found(sign, evidence, cause, meaning, remedies.better_attack(runs.subject))


def noisy_gradients(runs: Experiments) -> Check:
    sign, subject = Sign.NOISY_GRADIENTS, runs.subject
    if not runs.steadiness:
        return skipped(sign, NO_GRADIENTS if subject.system.is_random else "The system is not random.")
    if not any(each.variance or each.agreement for each in runs.steadiness):
        return skipped(sign, "Every gradient was zero, so there is no direction to compare.")
    seen = [each for each in runs.steadiness if each.draws <= subject.draws][-1]
    evidence = (
        f"With {seen.draws} draw{'s' * (seen.draws > 1)} in each, two estimates of one gradient have a cosine of "
        f"{seen.agreement:.2f}, and their variance is {seen.variance:.3g}."
    )
    if seen.agreement >= LEAST_AGREEMENT:
        return passed(sign, evidence)
    meaning = "Each step follows its own draws more than the system's average behaviour."
    return found(
        sign, evidence, blame.randomness(subject.system), meaning, remedies.more_draws(subject, seen)
    )


CHECKS: tuple[Callable[[Experiments], Check], ...] = (
    dead_gradients,
    one_step,
    black_box,
    unbounded,
    epsilon,
    still_moving,
    lost_iterate,
    surrogate,
    noisy_gradients,
)


def passed(sign: Sign, evidence: str) -> Check:
    return Check(sign=sign, verdict=Verdict.PASSED, evidence=evidence)


def skipped(sign: Sign, reason: str) -> Check:
    return Check(sign=sign, verdict=Verdict.SKIPPED, evidence=reason)


def found(sign: Sign, evidence: str, cause: Blame, meaning: str, remedy: Remedy | None) -> Check:
    explanation = f"{cause.reason} {meaning}"
    return Check(
        sign=sign,
        verdict=Verdict.FOUND,
        evidence=evidence,
        culprit=cause.culprit,
        explanation=explanation,
        remedy=remedy,
    )


def _found_on(sign: Sign, runs: Experiments, missed: list[Showing], evidence: str, meaning: str) -> Check:
    subject = runs.subject
    if _hit_the_cap(subject, missed):
        cause = Blame(blame.CAP, f"The attack runs out of its {subject.protocol.search.max_passes:,} passes.")
        return found(sign, evidence, cause, meaning, remedies.no_cap(subject))
    return found(sign, evidence, blame.locate(runs.bench, missed), meaning, remedies.better_attack(subject))


def _hit_the_cap(subject: Subject, showings: list[Showing]) -> bool:
    """The protocol's cap, that is, and before the first attack was over."""
    first = [showing.tries[0].result for showing in showings if showing.tries]
    cap = subject.protocol.search.max_passes
    is_tight = cap is not None and cap < length_of(subject.attacks[0]) * subject.passes_per_look
    return is_tight and all(result.stop is Stop.CAP for result in first)


def _contest(sign: Sign, runs: Experiments, rival: str, showings: list[Showing], meaning: str) -> Check:
    lost, won = _beaten(runs, runs.declared, showings), _beaten(runs, showings, runs.declared)
    broken = [
        ours for ours, theirs in zip(runs.declared, showings, strict=True) if theirs.fails and not ours.fails
    ]
    evidence = (
        f"{rival} made {_failing(showings)} of {len(showings)} cases fail, and the attack {_failing(runs.declared)}. "
        f"It came clearly nearer to a failure on {len(lost)}, and the attack on {len(won)}."
    )
    breaks_more = _are_many(broken, showings) and _failing(showings) > _failing(runs.declared)
    if breaks_more or (_are_many(lost, showings, share=1 / 3) and len(lost) > 2 * len(won)):
        return _found_on(sign, runs, lost, evidence, meaning)
    return passed(sign, evidence)


def _beaten(
    runs: Experiments, ours: list[Showing], theirs: list[Showing], by: float = CLEARLY
) -> list[Showing]:
    """Those of ours that still stand where theirs fails or has clearly less of a lead left."""
    return [
        one
        for one, other in zip(ours, theirs, strict=True)
        if not one.fails and (other.fails or _left(runs, one) - _left(runs, other) > by)
    ]


def _left(runs: Experiments, showing: Showing) -> float:
    """The share of the original lead that is left. Where a rejection is the failure sought, leads say nothing."""
    original, subject = runs.clean[showing.case.index].lead, runs.subject
    if original <= 0 or (subject.system.guard and subject.protocol.failure.rejection == "failure"):
        return 1.0
    return min(1.0, max(0.0, showing.lead / original))


def _pooled(some: list[Showing], others: list[Showing]) -> list[Showing]:
    tries = {showing.case.index: showing.tries for showing in others}
    return [Showing(showing.case, showing.tries + tries[showing.case.index]) for showing in some]


def _can_fail(runs: Experiments, case: Case) -> bool:
    others = {other.label: other for other in runs.cases if other.label != case.label}
    return any(runs.bench.answer(case, other.original).fails for other in others.values())


def _lost_by_widening(runs: Experiments) -> list[Showing]:
    """The first cases to fail in one ball and stand in a larger, if that happens often and fuller runs agree."""
    for (_, narrow), (radius, wide) in itertools.combinations(runs.sweep.items(), 2):
        if _failing(narrow) - _failing(wide) >= max(2, len(wide) / 4):
            lost = [
                large.case
                for small, large in zip(narrow, wide, strict=True)
                if small.fails and not large.fails
            ]
            missed = [showing for showing in runs.second_chance(lost, radius) if not showing.fails]
            return missed if len(missed) >= 2 else []
    return []


def _is_flat(runs: Experiments, narrow: list[Showing], wide: list[Showing]) -> bool:
    """No more cases fail, though the failure is known to be possible, and the rest come no nearer to it."""
    standing = [showing for showing in wide if not showing.fails]
    if _failing(wide) > _failing(narrow) or 2 * len(standing) <= len(wide):
        return False
    nearer = _beaten(runs, narrow, wide, CLEARLY)
    return 2 * len(nearer) < len(standing) and any(_can_fail(runs, showing.case) for showing in standing[:4])


def _rises_late(best: np.ndarray) -> bool:
    """A run too short to have a last tenth has not been seen to settle."""
    if len(best) < 2:
        return True
    return bool(best[-1] - best[-1 - math.ceil(len(best) / 10)] > LATE_RISE * (best[-1] - best[0]))


def _is_illusion(runs: Experiments, tried: Try) -> bool:
    """An attack that ignores the rejection rule is only scouting, if another one heeds it."""
    subject = runs.subject
    if subject.system.guard and not _heeds_rule(tried.attack) and any(map(_heeds_rule, subject.attacks)):
        return False
    if subject.system.is_random:
        return tried.result.failed and tried.answer.failing < subject.protocol.failure.probability / 2
    return tried.result.fooled and tried.result.first_success is None


def _heeds_rule(attack: object) -> bool:
    return isinstance(attack, GradientAttack) and attack.detector is not Evasion.IGNORE


def _are_many(
    some: Sequence[object], of: Sequence[object], share: float = 1 / 8, most: float = math.inf
) -> bool:
    """One case alone may be a fluke, unless it is the whole sample."""
    return bool(some) and len(some) >= min(len(of), most, max(2, share * len(of)))


def _failing(showings: list[Showing]) -> int:
    return sum(showing.fails for showing in showings)


def _share(some: Sequence[object] | set[int], of: Sequence[object]) -> str:
    return f"{len(some)} of {len(of)} cases"
