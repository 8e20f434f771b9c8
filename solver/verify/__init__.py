"""Proofs that a classifier keeps its answer over a set of inputs. See docs/verification.md."""

from solver.verify.ball import Ball
from solver.verify.box import Box
from solver.verify.decision import Decision, Verdict, decide
from solver.verify.errors import Unverifiable
from solver.verify.goal import Clause, overtaking, reaching
from solver.verify.highs import SolverError
from solver.verify.margins import bound_margins, prove_margins
from solver.verify.network import Network
from solver.verify.propagation import Bounds
from solver.verify.translation import translate

__all__ = [
    "Ball",
    "Bounds",
    "Box",
    "Clause",
    "Decision",
    "Network",
    "SolverError",
    "Unverifiable",
    "Verdict",
    "bound_margins",
    "decide",
    "overtaking",
    "prove_margins",
    "reaching",
    "translate",
]
