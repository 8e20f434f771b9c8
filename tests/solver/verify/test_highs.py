import os
import pickle
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest
from scipy import sparse

from solver.verify import Box, highs
from solver.verify.program import fold_tiny


def equalities(matrix, totals):
    """Binaries with matrix @ x == totals."""
    count = np.shape(matrix)[1]
    rows, columns = Box(np.float64(totals), np.float64(totals)), Box(np.zeros(count), np.ones(count))
    return highs.Program(
        sparse.csr_array(np.float64(matrix)), rows, columns, np.ones(count), np.full(count, True)
    )


EASY = equalities([[1, 2, 4]], [5])
# A market split problem (Cornuejols and Dawande 1999), far beyond branch and bound at this size.
SHARES = np.random.default_rng(0).integers(0, 100, (8, 70))
ENDLESS = equalities(SHARES, SHARES.sum(axis=1) // 2)


def idle_child():
    assert highs.solve(EASY, 60).status == highs.Status.OPTIMAL
    return highs._idle[os.getpid()][-1].process


def test_a_solution_and_an_infeasibility_come_from_one_child():
    child = idle_child()
    np.testing.assert_allclose(highs.solve(EASY, 60).point, [1, 0, 1])
    assert highs.solve(equalities([[2, 4]], [3]), 60) == highs.Solution(highs.Status.INFEASIBLE)
    assert idle_child() is child


def test_the_deadline_kills_a_solve_that_ignores_its_limit():
    child = idle_child()
    assert highs.solve(ENDLESS, 0.3, {"time_limit": 1e6}).status == highs.Status.OUT_OF_TIME
    assert child.returncode == -signal.SIGKILL
    assert idle_child() is not child


def test_cancelling_kills_a_solve():
    child, answers = idle_child(), iter([False, False, True])
    assert highs.solve(ENDLESS, 600, cancelled=lambda: next(answers)).status == highs.Status.OUT_OF_TIME
    assert child.returncode == -signal.SIGKILL


def test_a_child_that_dies_while_solving_is_an_error():
    threading.Timer(0.2, idle_child().kill).start()
    with pytest.raises(highs.SolverError, match="without an answer"):
        highs.solve(ENDLESS, 600)


def test_a_child_that_died_while_idle_is_replaced():
    child = idle_child()
    child.kill()
    child.wait()
    assert idle_child() is not child


def test_a_misspelt_option_is_an_error():
    with pytest.raises(highs.SolverError, match="time_limt"):
        highs.solve(EASY, 60, {"time_limt": 1.0})


@pytest.mark.parametrize("coefficient", [np.nan, 1e15])
def test_numbers_that_highs_mishandles_prove_nothing(coefficient):
    assert highs.solve(equalities([[coefficient, 2]], [1]), 60).status == highs.Status.UNKNOWN


def test_tiny_coefficients_widen_their_row():
    program = replace(equalities([[1e-10]], [1e-2]), columns=Box(np.zeros(1), np.array([2e8])))
    with pytest.raises(highs.SolverError):
        highs.solve(program, 60)
    matrix, rows = fold_tiny(program.matrix, program.rows, program.columns)
    assert highs.solve(replace(program, matrix=matrix, rows=rows), 60).status == highs.Status.OPTIMAL


UNGUARDED_SCRIPT = """
import itertools, os, pickle, sys
from solver.verify import highs
easy, endless = pickle.load(sys.stdin.buffer)
highs.solve(easy, 60)
child, polls = highs._idle[os.getpid()][0].process.pid, itertools.count()
highs.solve(endless, 600, cancelled=lambda: next(polls) == 3 and print(child, flush=True))
"""


def test_a_busy_child_ends_when_its_parent_is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", UNGUARDED_SCRIPT], **pipes) as parent:
        parent.stdin.write(pickle.dumps((EASY, ENDLESS)))
        parent.stdin.flush()
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        try:
            parent.communicate(timeout=30)  # the child shares the standard error, which closes when it ends
        except subprocess.TimeoutExpired:
            child.kill()
            raise
