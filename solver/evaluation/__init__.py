"""Runs a protocol's searches on cases, cheapest first, and returns what the referee made of them."""

from typing import TYPE_CHECKING

from solver.lazy import lazy_exports

if TYPE_CHECKING:
    from solver.evaluation.evaluation import Evaluation

__all__ = ["Evaluation"]

__getattr__ = lazy_exports(__name__, {"solver.evaluation.evaluation": ("Evaluation",)})
