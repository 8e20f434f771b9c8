"""Runs a protocol's searches on cases, cheapest first, and returns what the referee made of them."""

from solver.evaluation.evaluation import Evaluation

__all__ = ["Evaluation"]
