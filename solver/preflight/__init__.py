"""Checks, made before any attack, that the system under test is the one that is deployed."""

from solver.preflight.checks import preflight
from solver.preflight.observation import Level, Observation

__all__ = ["Level", "Observation", "preflight"]
