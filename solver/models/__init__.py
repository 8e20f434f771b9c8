"""Classifiers as they are deployed. Loading one does not import torch, and nor does running an ONNX model."""

from solver.models.errors import MissingWeights, UnsupportedOperator
from solver.models.huggingface import HuggingFaceModel
from solver.models.loading import is_reference, load_model
from solver.models.model import Batchable, Model
from solver.models.onnx_model import OnnxModel
from solver.models.opening import load_onnx

__all__ = [
    "Batchable",
    "HuggingFaceModel",
    "MissingWeights",
    "Model",
    "OnnxModel",
    "UnsupportedOperator",
    "is_reference",
    "load_model",
    "load_onnx",
]
