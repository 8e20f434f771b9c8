"""Deciding a specification: a cheap search in every box, then the complete method in each."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from solver.budget import Budget, OutOfTime
from solver.errors import InputError
from solver.models import OnnxModel, load_onnx
from solver.verify import Network, Unverifiable, Verdict, decide, descent, translate
from solver.vnnlib.problem import pose, require_fit, require_order_only
from solver.vnnlib.result import Answer, Counterexample, Result
from solver.vnnlib.specification import Query, read_specification

_FIRST_SHARE = 0.25  # of the time left, for a box while others have not had their turn


def solve(model: str | Path | OnnxModel, specification: str | Path, timeout: float = math.inf) -> Result:
    """Is there an input that meets the VNN-LIB file's assertions? Raises `InputError` if that cannot be asked.

    `timeout` is in seconds and includes reading both files, though it cannot interrupt that.
    """
    if not timeout > 0:
        raise ValueError(f"The timeout must be a positive number of seconds, not {timeout}.")
    budget, path = Budget(timeout), Path(specification)
    loaded = _load(model)
    read = read_specification(path)
    require_fit(read, path, loaded)
    network = _translate(loaded)
    if network.drops_softmax:
        require_order_only(read, path, loaded)
    return _Solver(loaded, network, budget).run(read.queries)


def _load(model: str | Path | OnnxModel) -> OnnxModel:
    try:
        return (model if isinstance(model, OnnxModel) else load_onnx(model)).raw()
    except InputError as error:
        raise InputError(error.message) from error  # its place is a key of a campaign file


def _translate(model: OnnxModel) -> Network:
    try:
        return translate(model, model.input_shape)
    except Unverifiable as error:
        cause = error.message.partition(" Attacks can still run")[0]
        raise InputError(f"{model.name}: {cause} Use a model that docs/verification.md allows.") from error


class _Solver:
    def __init__(self, model: OnnxModel, network: Network, budget: Budget) -> None:
        self.model, self.network, self.budget = model, network, budget
        self.rng = np.random.default_rng(0)
        self.counterexample: Counterexample | None = None

    def run(self, queries: Sequence[Query]) -> Result:
        try:
            answer = Answer.SAT if any(map(self._falsify, queries)) else self._decide_all(queries)
        except OutOfTime:
            answer = Answer.TIMEOUT
        return Result(answer, self.counterexample)

    def _falsify(self, query: Query) -> bool:
        problem = pose(self.network, query)
        clauses = descent.clause_table(problem.members)
        points = descent.falsify(problem.network, query.inner, clauses, self.rng, self.budget.check)
        least = descent.shortfalls(problem.network, points, clauses).min(axis=1)
        return any(self._accept(query, point) for point in descent.promising(points, least))

    def _decide_all(self, queries: Sequence[Query]) -> Answer:
        """Boxes share the time at first, so that a hard one cannot hide another's counterexample."""
        verdicts = [Verdict.TIMEOUT] * len(queries)
        for share in (_FIRST_SHARE, 1.0):
            waiting = [index for index, verdict in enumerate(verdicts) if verdict == Verdict.TIMEOUT]
            for index in waiting:
                verdicts[index] = self._decide(queries[index], 1.0 if len(waiting) == 1 else share)
                if self.counterexample is not None:
                    return Answer.SAT
        if all(verdict == Verdict.PROVED for verdict in verdicts):
            return Answer.UNSAT
        return Answer.TIMEOUT if Verdict.TIMEOUT in verdicts else Answer.UNKNOWN

    def _decide(self, query: Query, share: float) -> Verdict:
        self.budget.check()
        problem = pose(self.network, query)
        return decide(
            problem.network,
            query.outer,
            problem.goal(),
            time_limit=share * self.budget.left,
            accept=lambda point: self._accept(query, point),
        ).verdict

    def _accept(self, query: Query, point: np.ndarray) -> bool:
        """Only onnxruntime, and exact arithmetic on the file's own numbers, can make a counterexample."""
        inputs = query.nearest_input(point)
        outputs = self.model.outputs(inputs.reshape(1, *self.model.input_shape))[0]
        if query.is_met(inputs, outputs):
            self.counterexample = Counterexample(inputs, outputs)
        return self.counterexample is not None
