"""Small systems whose worst cases are known, and short ways to attack them."""

from dataclasses import dataclass

import numpy as np
import torch

from solver.attacks.gateway import Gateway
from solver.attacks.running import run_attack
from solver.evaluation import Evaluation
from solver.evidence import Case, Outcome
from solver.failure import FailureEvent
from solver.protocol import parse_protocol
from solver.system import System
from solver.system.assembly import assemble
from solver.threats.linf import LInf
from tests.support.linear import SHAPE, LinearProblem, document

PROBLEM = LinearProblem.random(count=24)
EPSILON = 0.04


@dataclass(frozen=True)
class Function:
    """A model from a torch function of the flattened pixels. `copy` stands in for it as the twin, if given."""

    function: object
    class_count: int
    copy: object = None
    name = "function"
    input_shape = SHAPE

    def require_shape(self, shape):
        pass

    def outputs(self, images):
        return self.function(torch.tensor(images).flatten(1)).numpy()

    def twin(self):
        return lambda images: (self.copy or self.function)(images.flatten(1))


def linear(problem=PROBLEM, then=lambda scores: scores):
    weights, bias = torch.tensor(problem.weights), torch.tensor(problem.bias)
    return Function(lambda pixels: then(pixels @ weights.T + bias), len(bias))


def cases_of(problem=PROBLEM):
    """Those that the model gets right."""
    images = problem.images
    return [Case(index, int(problem.labels[index]), images[index]) for index in range(2, len(images))]


def breakable(problem=PROBLEM, epsilon=EPSILON):
    return {index for index, state in enumerate(problem.states(epsilon)) if state == "broken"}


def attack(record, system=None, cases=None, threat=None, failure=None, limits=None, **options):
    gateway = Gateway(
        system or System(linear()), threat or LInf(epsilon=EPSILON), failure or FailureEvent(), limits=limits
    )
    return run_attack(record, gateway, cases or cases_of(), **options)


def evaluation(model=None, threat=None, search=None, second_model=None, **sections):
    protocol = parse_protocol(document(threat, search={"methods": ["attack"], **(search or {})}, **sections))
    return Evaluation(protocol, assemble(protocol.system, model or linear(), second_model), SHAPE)


def evaluate(model=None, threat=None, search=None, cases=None, **sections):
    return evaluation(model, threat, search, **sections).screen(cases or cases_of())


def broken(findings):
    return {
        found.index for found in findings if any(each.outcome is Outcome.WITNESS for each in found.attempts)
    }


def witnesses(findings):
    return {
        found.index: candidate
        for found in findings
        for attempt in found.attempts
        for candidate in attempt.candidates
        if candidate.is_witness
    }


def flat_case(value=0.5, label=0, index=0):
    return Case(index, label, np.full(SHAPE, value, np.float32))
