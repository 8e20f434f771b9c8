from collections.abc import Mapping
from functools import partial
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field
from scipy.special import softmax

from solver.errors import InputError
from solver.evidence import Case
from solver.models import Model, load_model
from solver.records import FileName
from solver.system.assembly import are_probabilities
from solver.validity.proxies import Proxy, Scorer

PLACE = "validity.proxy.model"


class SecondModel(Proxy):
    """Another model's probability of the original's label. It may share the evaluated model's mistakes."""

    model_config = ConfigDict(title="A second model")

    kind: Literal["model"] = "model"
    model: FileName = Field(
        title="Model", description="A model file with the same classes. It sees the input before any stage."
    )

    def loaded(self, files: Mapping[str, bytes]) -> Model:
        if "model" not in files:
            raise InputError(f"Attach {self.model}.", PLACE)
        try:
            return load_model(files["model"], self.model)
        except InputError as error:
            raise InputError(error.message, PLACE) from None

    def opened(self, files: Mapping[str, bytes]) -> Scorer:
        return partial(_probability_of_label, self.loaded(files))

    def describe(self) -> str:
        return f"the probability that {self.model} gives to the label"


def _probability_of_label(model: Model, case: Case, changed: np.ndarray) -> float:
    outputs = model.outputs(changed[None]).astype(np.float64)
    return float((outputs if are_probabilities(outputs) else softmax(outputs, axis=1))[0, case.label])
