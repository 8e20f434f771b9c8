"""Answering a question."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from solver.questions.options import Objective, SolveStatus
from solver.questions.question import Answer, Point, Question
from solver.questions.space import space_of
from solver.questions.subject import Subject, require_answerable
from solver.verify import Verdict, decide, reaching

_STATUSES = {
    Verdict.PROVED: SolveStatus.INFEASIBLE,
    Verdict.WITNESS: SolveStatus.OPTIMAL,
    Verdict.TIMEOUT: SolveStatus.TIME_LIMIT,
    Verdict.UNDECIDED: SolveStatus.NUMERICAL_ERROR,
}


def solve(
    subject: Subject,
    question: Question,
    *,
    time_limit: float,
    accept: Callable[[Point], bool],
    hints: Sequence[Point] = (),
    cancelled: Callable[[], bool] = lambda: False,
    solver_options: Mapping[str, Any] = MappingProxyType({}),
) -> Answer:
    """Only a point that `accept` takes is a witness."""
    require_answerable(subject, question.objective, question.margin)
    if question.objective != Objective.FEASIBILITY:
        raise ValueError("Only feasibility can be solved.")
    started, space = time.monotonic(), space_of(subject.network, question)
    offered: list[Point] = []

    def offer(variables: np.ndarray) -> bool:
        if space.lead(variables.ravel()) < question.margin:
            return False
        offered.append(space.point(variables.ravel()))
        return accept(offered[-1])

    goal = reaching(question.targets, len(space.network.output), question.margin)
    decision = decide(
        space.network,
        space.shaped(space.whole),
        goal,
        time_limit=min(time_limit, 1e7),
        accept=offer,
        cancelled=cancelled,
        solver_options=solver_options,
    )
    found, last = decision.verdict == Verdict.WITNESS, offered[-1] if offered else None
    return Answer(
        _STATUSES[decision.verdict],
        decision.method,
        last if found else None,
        None if found else last,
        0.0 if found else math.nan,
        decision.bound,
        decision.solver_attested,
        0.0,
        time.monotonic() - started,
    )
