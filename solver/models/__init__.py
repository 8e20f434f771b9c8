"""Classifiers as they are deployed. Loading and running one does not import torch; only its twin does."""

from solver.models.errors import UnsupportedOperator
from solver.models.model import Model
from solver.models.onnx_model import OnnxModel, load_model

__all__ = ["Model", "OnnxModel", "UnsupportedOperator", "load_model"]
