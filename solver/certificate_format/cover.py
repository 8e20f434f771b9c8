"""What a certificate about lighting may say: where to cut the parameters' ranges, and what to do in each cell."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from solver.certificate_format.container import Malformed, pack
from solver.certificate_format.steps import Advice

KIND = "lighting"


class Cut(Advice):
    """Cut the cell just after `at`. The next step is about the lower part, and the upper waits until that is done."""

    step: Literal["cut"] = "cut"
    axis: NonNegativeInt
    at: float = Field(allow_inf_nan=False)


class Close(Advice):
    """Rule out every rival: over the cell as a whole, or on each image that it can give."""

    step: Literal["bound", "list"]


class Cover(Advice):
    """The steps name no cell. The checker starts from the protocol's ranges, so it cannot be made to skip any."""

    steps: list[Cut | Close]

    def to_bytes(self) -> bytes:
        return pack(KIND, self.model_dump())


ONE_CELL = Cover(steps=[Close(step="bound")])


@dataclass(frozen=True)
class Cell:
    """The float64 parameters from `lower` to `upper` [axes], both included."""

    lower: np.ndarray
    upper: np.ndarray

    def parts(self, cut: Cut) -> tuple["Cell", "Cell"]:
        """No float64 lies between them."""
        if not (cut.axis < len(self.lower) and self.lower[cut.axis] <= cut.at < self.upper[cut.axis]):
            raise Malformed("it cuts outside a cell")
        upper, lower = self.upper.copy(), self.lower.copy()
        upper[cut.axis], lower[cut.axis] = cut.at, np.nextafter(cut.at, np.inf)
        return Cell(self.lower, upper), Cell(lower, self.upper)
