from typing import Literal

import numpy as np
from pydantic import ConfigDict

from solver.evidence import Case, Verdict
from solver.threats import Parameters, Threat
from solver.validity.rules.in_view import InView

STANDS_OUT = 0.3
"""The foreground is at least this share as far from the background's colour as the furthest pixel is."""


class Foreground(InView):
    """Whatever differs from the colour of the image's border must stay in view. For objects on plain backgrounds."""

    model_config = ConfigDict(title="The foreground stays in view")

    kind: Literal["foreground"] = "foreground"

    rank = 0

    def judge(
        self, case: Case, threat: Threat, parameters: list[Parameters], inputs: np.ndarray
    ) -> list[Verdict]:
        return self.watch(case.original, foreground_of(case.original), threat, parameters, inputs)

    def describe(self) -> str:
        return self._clause("the foreground")


def foreground_of(image: np.ndarray) -> np.ndarray:
    """[H, W]. The background's colour is the median of the border, so it may be dark, light or coloured."""
    border = np.concatenate([image[:, 0], image[:, -1], image[:, :, 0], image[:, :, -1]], axis=1)
    distances = np.abs(image - np.median(border, axis=1)[:, None, None]).max(axis=0)
    return distances > STANDS_OUT * distances.max()
