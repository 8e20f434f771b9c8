import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage, stats

from solver.encoding import from_levels, to_levels
from solver.evidence import Case, Outcome
from solver.generation import rendering
from solver.generation.collector import AT_THE_CAP, OUT_OF_TIME
from solver.models import OnnxModel
from solver.states import Validity
from tests.support.semantic import CASES, PROBLEM, attempts, evaluation, witnesses

NOISE = {"stages": [{"kind": "noise", "sigma": 0.05}]}
QUICK = {"worst_of": 30, "refinements": 40, "selection_draws": 20}
EVERY_METHOD = {"methods": ["grid", "random", "refine"]} | QUICK


def brute_force(case):
    """The strength, image and failure of every point of the usual grid, by scipy and the weights."""
    options, rows = {"order": 1, "mode": "grid-constant"}, []
    for degrees, right, down in itertools.product(range(-30, 31, 10), (-1, 0, 1), (-1, 0, 1)):
        turned = ndimage.rotate(case.original, degrees, (2, 1), reshape=False, **options)
        image = from_levels(to_levels(ndimage.shift(turned, (0, down, right), **options)))
        fails = PROBLEM.scores(image[None]).argmax() != case.label
        rows.append((np.linalg.norm([degrees / 30, right, down]) / 3**0.5, image, fails))
    return rows


def facts(found):
    return [replace(attempt, seconds=0) for attempt in found]


@pytest.mark.parametrize("case", CASES[:4])
def test_the_grid_counts_every_failure_and_stores_the_mildest(case):
    (attempt,) = attempts(case, search={"keep": 4, "sample": 3})
    strengths = sorted(strength for strength, _, fails in brute_force(case) if fails)
    assert (attempt.generated, attempt.feasible, attempt.failing) == (63, 63, len(strengths))
    assert [each.distance for each in attempt.candidates if each.selected] == pytest.approx(strengths[:4])
    assert [each.inclusion for each in attempt.candidates if each.inclusion] == [3 / 63] * 3
    assert len(attempt.candidates) <= 7


@pytest.mark.parametrize(("norm", "order", "epsilon"), [("linf", np.inf, 0.7), ("l2", 2, 2.2), ("l1", 1, 10)])
def test_candidates_outside_the_ball_never_reach_the_model(norm, order, epsilon):
    case, within = CASES[0], {"within": {"norm": norm, "epsilon": epsilon}}
    inside = [
        fails
        for _, image, fails in brute_force(case)
        if np.linalg.norm((image - case.original).ravel(), order) <= epsilon
    ]
    (attempt,) = attempts(threat=within)
    assert 0 < len(inside) < 63
    assert (attempt.generated, attempt.feasible, attempt.failing) == (63, len(inside), sum(inside))
    assert attempt.cost.forward == len(inside)
    assert all(each.feasible for each in attempt.candidates)


def test_the_referee_checks_the_ball_on_the_composed_image():
    twice = {"transforms": [{"kind": "brightness"}] * 2, "within": {"epsilon": "26/255"}}
    referee = evaluation(twice).referee
    for amounts, feasible in [
        ((0.1, 0), True),
        ((0.1, 0.1), False),
        ((26 / 255, 0), True),
        ((27 / 255, 0), False),
    ]:
        parameters = [{"amount": amount} for amount in amounts]
        image = referee.threat.render(CASES[0].original, parameters)
        assert referee.submit(CASES[0], image, parameters).feasible == feasible


@pytest.mark.parametrize(
    "arguments",
    [
        {"search": EVERY_METHOD, "validity": {"oracle": "rule"}},
        {"search": EVERY_METHOD, "system": NOISE, "failure": {"draws": 50}},
        {"search": EVERY_METHOD | {"max_passes": 20}, "threat": {"within": {"norm": "l2", "epsilon": 2.2}}},
    ],
)
def test_nothing_depends_on_batching(monkeypatch, arguments):
    together = facts(attempts(**arguments))
    for values in (1, 36 * 5):
        monkeypatch.setattr(rendering, "BATCH_VALUES", values)
        assert facts(attempts(**arguments)) == together


def test_a_grid_that_is_cut_short_is_spread_out():
    tried = Counter()
    for seed in range(30):
        case = replace(CASES[0], index=seed)
        (attempt,) = attempts(case, search={"max_passes": 7, "sample": 7})
        assert (attempt.generated, attempt.cost.forward, attempt.reason) == (7, 7, AT_THE_CAP)
        tried.update(each.parameters[0]["degrees"] for each in attempt.candidates)
    assert len(tried) == 7
    assert stats.chisquare(list(tried.values())).pvalue > 0.01


def test_the_sample_is_blind_to_failure():
    built, failing = (
        evaluation(search={"sample": 5, "keep": 1}),
        np.mean([row[2] for row in brute_force(CASES[0])]),
    )
    found = built.screen([replace(CASES[0], index=index) for index in range(40)])
    sample = [
        each.failing for findings in found for each in findings.attempts[0].candidates if each.inclusion
    ]
    assert stats.binomtest(sum(sample), 200, failing).pvalue > 0.01


def test_running_out_of_time_is_said(monkeypatch):
    monkeypatch.setattr(rendering, "BATCH_VALUES", 1)
    (attempt,) = attempts(
        threat={"transforms": [{"kind": "gamma", "power": [1, 1.001]}]}, search={"time_limit": 1e-9}
    )
    assert (attempt.generated, attempt.outcome, attempt.reason) == (1, Outcome.TIMEOUT, OUT_OF_TIME)


def test_an_unscorable_candidate_ends_only_its_own_case(monkeypatch):
    built = evaluation({"transforms": [{"kind": "brightness", "amount": [-1, 0]}]})
    real = OnnxModel.outputs

    def blind_in_the_dark(model, images):
        return np.where(images.any(axis=(1, 2, 3))[:, None], real(model, images), np.nan)

    monkeypatch.setattr(OnnxModel, "outputs", blind_in_the_dark)
    monkeypatch.setattr(OnnxModel, "outputs_together", blind_in_the_dark)
    assert [each.attempts[0].outcome for each in built.screen(CASES[:2])] == [Outcome.ERROR] * 2


def test_random_tries_are_uniform_and_whole_where_they_must_be():
    threat = {"transforms": [{"kind": "jpeg", "quality": [50, 52]}, {"kind": "rotate"}]}
    (attempt,) = attempts(threat=threat, search={"methods": ["random"], "worst_of": 150, "sample": 150})
    qualities = Counter(each.parameters[0]["quality"] for each in attempt.candidates)
    assert (attempt.generated, sorted(qualities)) == (150, [50, 51, 52])
    assert stats.chisquare(list(qualities.values())).pvalue > 0.01
    assert (
        stats.kstest(
            [each.parameters[1]["degrees"] for each in attempt.candidates], "uniform", (-30, 60)
        ).pvalue
        > 0.01
    )


@pytest.mark.parametrize("access", ["scores", "labels"])
@pytest.mark.parametrize("methods", [["refine"], ["grid", "refine"]])
def test_refining_finds_the_closed_form_mildest_lighting(access, methods):
    """Nothing clips, so each rival's lead is linear in both strengths and the mildest failure is a projection."""
    lighting = [
        {"kind": "brightness", "amount": [-0.25, 0.25]},
        {"kind": "contrast", "factor": [0, 2], "about": "mean"},
    ]
    compared = 0
    for image in 0.45 + 0.1 * PROBLEM.images[:5] + 0.05:
        (scores,) = PROBLEM.scores(image[None])
        label = int(scores.argmax())
        slopes = (
            np.stack([0.25 * np.ones(36), (image - image.mean()).ravel()])
            @ (PROBLEM.weights - PROBLEM.weights[label]).T
        )
        rivals = np.arange(4) != label
        least = ((scores[label] - scores)[rivals] / np.linalg.norm(slopes[:, rivals], axis=0)).min()
        if least < 0.9:
            threat = {"transforms": lighting, "encoding": "float32", "access": access}
            found = witnesses(
                attempts(
                    Case(0, label, image), threat=threat, search={"methods": methods, "refinements": 250}
                )
            )
            assert least - 1e-4 <= min(each.distance for each in found) * 2**0.5 <= least * 1.03 + 0.005
            compared += 1
    assert compared >= 2


def test_refining_ends_where_there_are_few_settings():
    (attempt,) = attempts(threat={"transforms": [{"kind": "flip"}]}, search={"methods": ["refine"]})
    assert attempt.generated == 2


def test_refining_seeks_a_failure_that_the_rule_accepts():
    rule = {"kind": "foreground", "valid_from": 0.8, "invalid_below": 0.8}
    accepted = 0
    for case in CASES:
        arguments = {"threat": {"transforms": [{"kind": "translate", "grid": 2}]}, "validity": {"rule": rule}}
        grid, refine = attempts(case, search={"methods": ["grid", "refine"], "refinements": 120}, **arguments)
        assert grid.valid == 0
        if refine.valid_failing:
            assert witnesses([refine])[0].verdict.validity is Validity.VALID
            accepted += 1
    assert accepted >= 5


@pytest.mark.parametrize("method", ["grid", "random", "refine"])
def test_a_rejected_candidate_does_not_fail(method):
    system, search = {"reject": {"kind": "confidence", "threshold": 0.999999}}, {"methods": [method]} | QUICK
    built = evaluation(system=system, search=search)
    (attempt,) = built.screen(CASES[:1])[0].attempts
    assert attempt.generated and not attempt.failing
    assert all(each.rejected for each in attempt.candidates)


@pytest.mark.parametrize("method", ["grid", "random", "refine"])
def test_a_rejection_fails_where_that_is_declared(method):
    """Less contrast scales every score alike, so the answer stays and grows less sure."""
    image = np.float32(0.5 + 0.4 * np.sign(PROBLEM.weights[0])).reshape(1, 6, 6)
    found = attempts(
        Case(0, 0, image),
        threat={"transforms": [{"kind": "contrast", "factor": [0.05, 1]}]},
        system={"reject": {"kind": "confidence", "threshold": 0.99}},
        failure={"rejection": "failure"},
        search={"methods": [method]} | QUICK,
    )
    assert {(each.rejected, each.prediction) for each in witnesses(found)} == {(True, 0)}


@pytest.mark.parametrize("method", ["grid", "random", "refine"])
def test_a_random_system_measures_one_candidate_on_fresh_draws(method):
    (attempt,) = attempts(system=NOISE, search={"methods": [method]} | QUICK, failure={"draws": 100})
    (witness,) = witnesses([attempt])
    assert [each for each in attempt.candidates if each.measurement] == [witness]
    assert witness.measurement.low >= 0.5
    assert attempt.cost.draws == 8 * attempt.feasible
    assert len(attempt.candidates) <= 12


def test_regenerating_yields_each_open_failure_once_and_nothing_dismissed():
    rule = {"kind": "foreground", "valid_from": 1, "invalid_below": 0.7}
    built = evaluation(search={"keep": 3}, validity={"rule": rule})
    (first,) = built.screen(CASES[:1])[0].attempts
    stored = witnesses([first])
    while more := built.regenerate(CASES[0], [each.parameters for each in stored], []).attempts[0].candidates:
        stored += more
    assert first.dismissed > 0
    assert len({str(each.parameters) for each in stored}) == len(stored) == first.failing - first.dismissed
