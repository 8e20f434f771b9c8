"""The deployed system: ordered stages, then the model, with an optional rejection rule and aggregation."""

from solver.system.detectors import DETECTORS, Detector
from solver.system.pipeline import Guard, System
from solver.system.response import Response
from solver.system.spec import SystemSpec
from solver.system.stages import STAGES, AnyStage, RandomStage, Stage

__all__ = [
    "DETECTORS",
    "STAGES",
    "AnyStage",
    "Detector",
    "Guard",
    "RandomStage",
    "Response",
    "Stage",
    "System",
    "SystemSpec",
]
