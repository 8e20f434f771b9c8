"""Semantic threats on the linear problem, whose failures brute force can list."""

from solver.evaluation import Evaluation
from solver.evidence import Case
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system.assembly import assemble
from tests.support.linear import SHAPE, LinearProblem, document

PROBLEM = LinearProblem.random()
CASES = [Case(index, int(PROBLEM.labels[index]), PROBLEM.images[index]) for index in range(2, 10)]
TRANSFORMS = [{"kind": "rotate", "grid": 7}, {"kind": "translate", "pixels": [-1, 1], "grid": 3}]


def evaluation(threat=None, files=None, **sections):
    threat = {"family": "semantic", "transforms": TRANSFORMS} | (threat or {})
    protocol = parse_protocol(document(threat, **sections))
    return Evaluation(
        protocol, assemble(protocol.system, load_model(PROBLEM.onnx())), SHAPE, files=files or {}
    )


def attempts(case=CASES[0], **arguments):
    return evaluation(**arguments).screen([case])[0].attempts


def witnesses(found):
    return [each for attempt in found for each in attempt.candidates if each.is_witness]
