from typing import ClassVar

import numpy as np
from pydantic import Field

from solver.questions import Blur, Neighbourhood, Point
from solver.threats.base import Parameters, Threat
from solver.threats.norms import Norm


class Provable(Threat):
    """A threat whose set the verifier can cover."""

    norm: Norm | None = Field(
        None,
        title="Norm of distances",
        description="How the size of a change is reported, and what the closest one means. A ball uses its own "
        "norm by default, and the other threats use l1.",
    )

    usual_norm: ClassVar[Norm]
    may_assume_validity = True

    @property
    def distance_norm(self) -> Norm:
        return self.norm or self.usual_norm

    def distance(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> float:
        return self.distance_norm.of(self.encoding.change(image, original))

    def domain(self, original: np.ndarray) -> Neighbourhood | Blur:
        """What a proof has to cover."""
        raise NotImplementedError

    def realise(self, original: np.ndarray, point: Point) -> tuple[np.ndarray, Parameters]:
        """A member of the set, as the encoding holds it, that is close to a solver's point."""
        raise NotImplementedError

    def family_name(self) -> str:
        """Its name in a batch folder."""
        raise NotImplementedError
