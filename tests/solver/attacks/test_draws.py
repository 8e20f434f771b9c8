"""Which draws a search takes on a random system, and what it makes of them."""

from collections import Counter

import numpy as np
import pytest
import torch

from solver.attacks.aims import Aim
from solver.attacks.efforts import Effort
from solver.attacks.gateway import Gateway
from solver.attacks.gradient import estimate
from solver.attacks.running import pursuit_of
from solver.failure import FailureEvent
from solver.system import System
from solver.system.stages.noise import Noise
from solver.threats.linf import LInf
from tests.solver.attacks.support import Function, cases_of, evaluate, flat_case
from tests.support.linear import SHAPE

SIGMA = 0.05
WAVE = Function(lambda x: torch.stack([0 * x[:, 0], torch.sin(20 * x).sum(dim=1)], dim=1), 2)


@pytest.mark.parametrize("room", [8, 3], ids=["at once", "in uneven parts"])
def test_a_gradient_is_the_mean_over_new_draws(monkeypatch, room):
    monkeypatch.setattr(estimate, "BATCH_VALUES", room * int(np.prod(SHAPE)))
    gateway, case = (
        Gateway(System(WAVE, (Noise(sigma=SIGMA),)), LInf(epsilon=0.1), FailureEvent()),
        flat_case(),
    )
    effort = Effort(pursuit_of(case, gateway), 0, "pgd", True, 0.5)
    run, same_stream = effort.begin(), effort.begin().stream
    for _ in range(2):
        noisy = case.original + SIGMA * same_stream.standard_normal((8, *SHAPE), dtype=np.float32)
        (found,) = gateway.gradients([run], case.original[None], 8, Aim()).gradients
        np.testing.assert_allclose(found, (20 * np.cos(20 * noisy)).mean(axis=0), atol=1e-3)


def test_no_draw_of_a_search_recurs_in_the_selection_or_a_measurement(monkeypatch):
    """Only the selection draws are met twice, by each of the search's candidates."""
    drawn, draw = Counter(), Noise.draw

    def recorded(stage, shape, stream):
        noise = draw(stage, shape, stream)
        drawn[noise.tobytes()] += 1
        return noise

    monkeypatch.setattr(Noise, "draw", recorded)
    search = {
        "attacks": [{"kind": "pgd", "steps": 5, "draws": 4, "random_start": False}],
        "selection_draws": 7,
    }
    system = {"stages": [{"kind": "noise", "sigma": SIGMA}]}
    (found,) = evaluate(search=search, system=system, failure={"draws": 30}, cases=cases_of()[:1])
    assert found.attempts[0].candidates[0].measurement.draws == 30
    assert len(drawn) == 5 * 4 + 7 + 2 * 30
