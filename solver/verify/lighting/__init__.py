"""Proofs over every setting of brightness and contrast. See docs/verification.md."""

from solver.verify.lighting.search import Result, decide_lighting
from solver.verify.lighting.steps import Shift, Step, Stretch
from solver.verify.lighting.tones import Lighting

__all__ = ["Lighting", "Result", "Shift", "Step", "Stretch", "decide_lighting"]
