"""Solving a program with HiGHS under a hard deadline.

HiGHS can overrun its own time limit many times over and ignores signals meanwhile, so it runs in a child process
that can be killed. Children are kept between solves, since starting one takes longer than many solves do.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from solver.budget import Budget, never
from solver.verify import outer
from solver.verify.program import BASIC, Basis, Program, Solution, Status

_POLL_SECONDS = 0.1
_SOFT_SHARE = 0.95  # HiGHS is asked to stop a little early, so that it can still hand over its best point
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

__all__ = ["Program", "Runner", "Solution", "SolverError", "Status", "solve", "stop_children"]


class SolverError(RuntimeError):
    """HiGHS refused the program, failed, or died."""


_STATUSES = {
    "kInfeasible": Status.INFEASIBLE,  # and no other: kUnboundedOrInfeasible proves nothing
    "kOptimal": Status.OPTIMAL,
    "kObjectiveTarget": Status.TARGET_REACHED,
    "kTimeLimit": Status.OUT_OF_TIME,
}


class _Child:
    def __init__(self) -> None:
        script = Path(__file__).with_name("highs_child.py")
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(script), str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
        )

    def ask(self, request: dict[str, Any], should_stop: Callable[[], bool]) -> dict[str, Any] | None:
        """The reply, or None if stopped first. A thread does the talking, since either pipe can block."""
        replies: list[dict[str, Any]] = []
        exchange = threading.Thread(target=lambda: replies.append(self._exchange(request)), daemon=True)
        exchange.start()
        while exchange.is_alive():
            if should_stop():
                return None
            exchange.join(_POLL_SECONDS)
        return replies[0]

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return {"error": "The HiGHS process ended without an answer; it may have run out of memory"}

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()


# Keyed by process, because a forked copy of this one must not share its children.
_idle: dict[int, list[_Child]] = {}


def solve(
    program: Program,
    seconds: float,
    options: Mapping[str, float | bool | str] | None = None,
    cancelled: Callable[[], bool] = never,
) -> Solution:
    """Returns within a poll of `seconds`, or of `cancelled` turning true, whatever HiGHS is doing."""
    run = Runner(Budget(seconds, cancelled), options or {})
    if program.euclidean:
        return outer.approximate(program, run, float(run.options.get("objective_target", -np.inf)))
    return run(program)


@dataclass(frozen=True)
class Runner:
    """Solves programs, less any Euclidean limits, until the `budget` is spent."""

    budget: Budget
    options: Mapping[str, float | bool | str] = field(default_factory=dict)

    def __call__(self, program: Program, basis: Basis | None = None) -> Solution:
        if not program.is_well_scaled():
            return Solution(Status.UNKNOWN)
        if self.budget.spent:
            return Solution(Status.OUT_OF_TIME)
        request = _request(program, {"time_limit": _SOFT_SHARE * self.budget.left, **self.options}, basis)
        reply = _ask(request, lambda: self.budget.spent)
        if reply is None:
            return Solution(Status.OUT_OF_TIME)
        if "error" in reply:
            raise SolverError(reply["error"])
        status = _STATUSES.get(reply["status"], Status.UNKNOWN)
        bound = reply["bound"] if status not in (Status.UNKNOWN, Status.INFEASIBLE) else -np.inf
        return Solution(
            status, reply["point"], bound, reply["duals"], reply["basis"] and Basis(*reply["basis"])
        )


def _request(program: Program, options: dict[str, Any], basis: Basis | None) -> dict[str, Any]:
    """Plain arrays, so that the child need not import this package to unpickle them."""
    new_rows = np.full(len(program.rows) - len(basis.rows) if basis else 0, BASIC)
    return {
        "options": options,
        "basis": (basis.columns, np.r_[basis.rows, new_rows]) if basis else None,
        "cost": program.cost,
        "integral": program.integral,
        "column_lower": program.columns.lower,
        "column_upper": program.columns.upper,
        "row_lower": program.rows.lower,
        "row_upper": program.rows.upper,
        "starts": program.matrix.indptr,
        "indexes": program.matrix.indices,
        "values": program.matrix.data,
    }


def _ask(request: dict[str, Any], should_stop: Callable[[], bool]) -> dict[str, Any] | None:
    idle = _idle.setdefault(os.getpid(), [])
    child, reply = _take(idle), None
    try:
        reply = child.ask(request, should_stop)
    finally:
        if reply is None or "error" in reply:
            child.kill()
        else:
            idle.append(child)
    return reply


def _take(idle: list[_Child]) -> _Child:
    while True:
        try:
            child = idle.pop()
        except IndexError:
            return _Child()
        if child.process.poll() is None:
            return child
        child.kill()


@atexit.register
def stop_children() -> None:
    """End this process's idle children. The next solve starts a new one."""
    for child in _idle.pop(os.getpid(), []):
        child.kill()
