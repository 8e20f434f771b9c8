from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Response:
    """The real system's answers to N inputs."""

    outputs: np.ndarray
    """[N, classes]. The answer is the first of the greatest, unless the input is rejected."""
    rejected: np.ndarray
    """[N]"""
    suspicion: np.ndarray | None = None
    """[N]: the rejection rule's score, if there is one."""

    @property
    def predictions(self) -> np.ndarray:
        return self.outputs.argmax(axis=1)

    @property
    def is_finite(self) -> bool:
        return all(
            np.isfinite(values).all() for values in (self.outputs, self.suspicion) if values is not None
        )

    def is_correct(self, labels: int | np.ndarray) -> np.ndarray:
        return (self.predictions == labels) & ~self.rejected


def joined(parts: Sequence[Response]) -> Response:
    suspicions = [part.suspicion for part in parts if part.suspicion is not None]
    return Response(
        np.concatenate([part.outputs for part in parts]),
        np.concatenate([part.rejected for part in parts]),
        np.concatenate(suspicions) if suspicions else None,
    )
