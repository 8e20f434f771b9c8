"""Hugging Face image classifiers. Only running one imports torch and transformers."""

from solver.models.huggingface.model import HuggingFaceModel

__all__ = ["HuggingFaceModel"]
