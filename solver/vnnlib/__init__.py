"""Specifications in VNN-LIB, the format of the neural network verification competition. See docs/vnnlib.md."""

from solver.vnnlib.result import Answer, Counterexample, Result
from solver.vnnlib.solving import solve

__all__ = ["Answer", "Counterexample", "Result", "solve"]
