"""Verdicts and optima against an enumeration of ReLU patterns."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from solver.models import load_model
from solver.questions import (
    Blur,
    Neighbourhood,
    Objective,
    Question,
    SolveStatus,
    Subject,
    Tightening,
    solve,
    solving,
)
from tests.support.enumeration import Enumeration
from tests.support.networks import LAYER_KINDS, LAYER_SHAPE, dense_network, network_with, random_layers

FAMILIES = ("unrestricted", "linf", "l1", "l2", "blur")
NORMS = (1, 2, math.inf)
TARGETS = ((0,), (1, 2), (2,))


def domain_of(family, original, varies, size):
    if family == "blur":
        return Blur(1, 3)
    reach = varies * (size if family == "linf" else 2 * size)
    norm, radius = {"l1": (1, 1.5 * size), "l2": (2, 1.2 * size)}.get(family, (math.inf, math.inf))
    return Neighbourhood(original - reach, original + reach, norm, radius)


@cache
def dense_case(family, seed):
    model = load_model(dense_network(*random_layers([3, 4, 3, 3], seed), shape=(1, 1, 3)))
    original = np.random.default_rng(seed).uniform(-1, 1, (1, 1, 3))
    subject, domain = Subject(model, original.shape), domain_of(family, original, 1, 0.6)
    return (
        subject,
        Question(original, domain, TARGETS[seed % 3]),
        Enumeration(subject.network, original, domain),
    )


def check(subject, question, enumeration):
    """Every objective, with one margin that can be reached and one that just cannot."""
    greatest = enumeration.greatest_lead(question.targets)
    margin = (greatest + question.lead(subject.network.evaluate(question.original[None])[0])) / 2 - 1e-6
    nearest = enumeration.least_distance(question.targets, margin, question.norm)
    for objective, optimum in [
        (Objective.FEASIBILITY, 0),
        (Objective.CLOSEST, nearest),
        (Objective.WORST, greatest),
    ]:
        answer = answer_to(subject, replace(question, objective=objective, margin=margin))
        assert answer.status == SolveStatus.OPTIMAL, objective
        assert answer.value == pytest.approx(optimum, abs=3e-5), objective
        assert (
            answer.bound >= optimum - 1e-6 if objective == Objective.WORST else answer.bound <= optimum + 1e-6
        )
        beyond = answer_to(subject, replace(question, objective=objective, margin=greatest + 1e-3))
        assert (beyond.status, beyond.witness) == (SolveStatus.INFEASIBLE, None), objective
    assert beyond.bound >= greatest - 1e-6


def answer_to(subject, question):
    def accept(point):
        return question.lead(subject.model.outputs(point.image[None])[0]) >= question.margin - 2e-6

    return solve(subject, question, time_limit=60, accept=accept)


@pytest.mark.parametrize(("seed", "choice"), list(enumerate(itertools.product(FAMILIES, NORMS))))
def test_every_family_and_norm(seed, choice):
    subject, question, enumeration = dense_case(choice[0], seed)
    check(subject, replace(question, norm=choice[1]), enumeration)


@pytest.mark.parametrize(("seed", "choice"), list(enumerate(itertools.product(Tightening, FAMILIES))))
def test_every_tightening_without_help_from_the_gradient_search(seed, choice, monkeypatch):
    monkeypatch.setattr(solving, "climb", lambda space, *_: space.origin)
    monkeypatch.setattr(solving, "approach", lambda _, point, clock: point)
    subject, question, enumeration = dense_case(choice[1], 20 + seed)
    check(subject, replace(question, norm=NORMS[seed % 3], tightening=choice[0]), enumeration)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(LAYER_KINDS)))
def test_every_layer_kind(seed, kind):
    rng, family = np.random.default_rng(seed), FAMILIES[seed % 5]
    # A nearly blank image keeps a blur, like the other domains, to a few dozen patterns.
    original = rng.random(LAYER_SHAPE) * (0.02 if family == "blur" else 1)
    domain = domain_of(family, original, rng.permutation(32).reshape(LAYER_SHAPE) < 2, 0.15)
    subject = Subject(load_model(network_with(kind, seed)), LAYER_SHAPE)
    question = Question(
        original, domain, TARGETS[seed // 2 % 3], norm=NORMS[seed % 3], tightening=[*Tightening][seed % 4]
    )
    check(subject, question, Enumeration(subject.network, original, domain))
