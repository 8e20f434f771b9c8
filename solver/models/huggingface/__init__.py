"""Hugging Face image and text classifiers. Only running one imports torch and transformers."""

from solver.models.huggingface.archive import PREPROCESSOR, Files
from solver.models.huggingface.model import HuggingFaceModel
from solver.models.huggingface.text_model import HuggingFaceTextModel

__all__ = ["HuggingFaceModel", "HuggingFaceTextModel", "classifier"]


def classifier(files: Files, name: str) -> HuggingFaceModel | HuggingFaceTextModel:
    return HuggingFaceModel(files, name) if PREPROCESSOR in files else HuggingFaceTextModel(files, name)
