"""The deployed system: ordered stages, then the model."""

from solver.system.pipeline import System
from solver.system.stages import STAGES, AnyStage, Stage

__all__ = ["STAGES", "AnyStage", "Stage", "System"]
