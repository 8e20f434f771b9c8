"""Batches that are stored as MIPVerify stores them. Reading and writing a folder does not import the verifier."""

from typing import TYPE_CHECKING

from solver.batch.scheduling import SolveRerunOption
from solver.lazy import lazy_exports

if TYPE_CHECKING:
    from solver.batch.running import BatchRun, batch_find_targeted_attack, batch_find_untargeted_attack

__all__ = ["BatchRun", "SolveRerunOption", "batch_find_targeted_attack", "batch_find_untargeted_attack"]

__getattr__ = lazy_exports(
    __name__,
    {"solver.batch.running": ("BatchRun", "batch_find_targeted_attack", "batch_find_untargeted_attack")},
)
