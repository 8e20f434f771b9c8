from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.system.stages import Stage, Surrogate, identity

if TYPE_CHECKING:
    from torch import Tensor

Array = Any
"""The same steps run on a numpy array and on a torch tensor."""

STEP = 0.125  # the greatest for which convergence is proved
BARELY = 1e-9  # keeps the square root's derivative finite on a flat region
SOFTLY = 0.01


class TotalVariation(Stage):
    """Denoise each channel by steps towards the least |u - x|^2 / 2 + weight TV(u) (Chambolle 2004)."""

    model_config = ConfigDict(title="Total-variation denoiser")

    kind: Literal["total_variation"] = "total_variation"
    weight: float = Field(0.1, ge=1e-4, le=100, title="Weight", description="More gives a flatter image.")
    iterations: int = Field(30, ge=1, le=500, title="Iterations", description="All of them are always run.")

    obstacle = "an optimisation loop flattens small changes, and its gradient turns abruptly on flat regions"

    def apply(self, images: np.ndarray) -> np.ndarray:
        return self._denoised(images, softness=0)

    def differentiable(self, images: "Tensor") -> "Tensor":
        return self._denoised(images, BARELY)

    def surrogates(self) -> dict[str, Surrogate]:
        return {"unrolled": partial(self._denoised, softness=SOFTLY), "identity": identity}

    def _denoised(self, images: Array, softness: float) -> Array:
        """`down` and `across` are the dual field, scaled by the weight."""
        denoised, down, across = images, images * 0, images * 0
        for _ in range(self.iterations):
            slope_down, slope_across = _slopes(denoised)
            steepness = (slope_down * slope_down + slope_across * slope_across + softness**2) ** 0.5
            damping = 1 + STEP / self.weight * steepness
            down, across = (down + STEP * slope_down) / damping, (across + STEP * slope_across) / damping
            denoised = images + _divergence(down, across)
        return denoised

    def describe(self) -> str:
        return f"total-variation denoising of weight {self.weight:g}"


def _slopes(images: Array) -> tuple[Array, Array]:
    """Forward differences, which are zero on the last row and the last column."""
    down, across = images * 0, images * 0
    down[..., :-1, :] = images[..., 1:, :] - images[..., :-1, :]
    across[..., :-1] = images[..., 1:] - images[..., :-1]
    return down, across


def _divergence(down: Array, across: Array) -> Array:
    total = down + across
    total[..., 1:, :] -= down[..., :-1, :]
    total[..., 1:] -= across[..., :-1]
    return total
