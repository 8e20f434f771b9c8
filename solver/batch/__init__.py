"""Batches that are stored as MIPVerify stores them. Reading and writing a folder does not import the verifier."""

from solver.batch.scheduling import SolveRerunOption

__all__ = ["SolveRerunOption"]
