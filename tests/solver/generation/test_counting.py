from dataclasses import replace

import numpy as np
import pytest

from solver.generation.counting import DETAIL, add_up, disagreement, series_of
from solver.generation.random import drawn
from solver.streams import Purpose, stream_for
from tests.support.semantic import CASES, PROBLEM, evaluation

FINE = [{"kind": "rotate", "degrees": [-60, 60], "grid": 45}, {"kind": "flip"}]
WITHIN = {"within": {"norm": "l2", "epsilon": 2.0}}


def settings_of(threat, method, case):
    if method == "random":
        return list(drawn(threat, stream_for(0, case.index, Purpose.SEARCH, "random"), 60))
    first, second = (transform.settings(transform.grid) for transform in threat.transforms)
    return [[one, other] for one in first for other in second]


def brute_force(threat, method, cases):
    """Each feasible candidate's values, then its strength, then whether it fails."""
    rows = []
    for case in cases:
        for parameters in settings_of(threat, method, case):
            image = threat.render(case.original, parameters)
            if all(check.passed for check in threat.checks(case.original, image, parameters)):
                fails = PROBLEM.scores(image[None]).argmax() != case.label
                rows.append([*threat.values_of(parameters), round(threat.strength(parameters), 12), fails])
    return np.array(rows)


@pytest.mark.parametrize(
    ("threat", "method"), [(WITHIN, "grid"), ({"transforms": FINE}, "grid"), ({}, "random")]
)
def test_counts_equal_those_of_brute_force(threat, method):
    search = {"methods": [method, "refine"], "keep": 1, "worst_of": 60, "refinements": 30}
    prepared = evaluation(threat, search=search)
    threat, attempts = (
        prepared.referee.threat,
        [each for found in prepared.screen(CASES[:2]) for each in found.attempts],
    )
    series = series_of(threat, add_up((each.method, each.details) for each in attempts))
    rows = brute_force(threat, method, CASES[:2])
    assert 0 < rows[:, -1].sum() < len(rows)
    for values, each in zip(rows.T[:-1], series, strict=True):
        for bin_ in each["bins"]:
            is_closed = bin_ is each["bins"][-1] or bin_["low"] == bin_["high"]
            inside = (values >= bin_["low"]) & (
                (values < bin_["high"]) | (is_closed & (values == bin_["high"]))
            )
            assert (bin_["tried"], bin_["failed"]) == (inside.sum(), rows[inside, -1].sum())
    assert not any(disagreement(threat, each) for each in attempts)


def test_a_rules_valid_failures_are_counted_apart_and_edited_counts_are_noticed():
    prepared = evaluation(validity={"oracle": "rule"})
    threat, attempts = prepared.referee.threat, [found.attempts[0] for found in prepared.screen(CASES[:4])]
    bins = series_of(threat, add_up((each.method, each.details) for each in attempts))[0]["bins"]
    assert sum(each["valid_failed"] for each in bins) == sum(each.valid_failing for each in attempts)
    assert not any(disagreement(threat, each) for each in attempts)

    attempt, record = attempts[0], attempts[0].details[DETAIL]
    assert "add up" in disagreement(threat, replace(attempt, failing=attempt.failing + 1))
    assert "missing" in disagreement(threat, replace(attempt, details={}))
    for edited in (record | {"failed": [[1]]}, record | {"other": 1}, record | {"tried": None}, "text"):
        assert "do not fit" in disagreement(threat, replace(attempt, details={DETAIL: edited}))
