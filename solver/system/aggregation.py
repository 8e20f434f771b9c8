"""How a random system turns several draws into one answer."""

from typing import Literal

import numpy as np
from pydantic import Field

from solver.records import Record


class Aggregation(Record):
    kind: Literal["vote", "mean", "mean_logits"] = Field(
        "vote",
        title="Rule",
        description="The class with most votes, the greatest mean probability, or the greatest mean logit. "
        "A rejection rule sees the mean of the draws' scores.",
    )
    draws: int = Field(10, ge=1, le=100_000, title="Draws for each answer")

    def combine(self, logits: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """[N, classes] from two arrays [N, draws, classes]."""
        if self.kind == "vote":
            return (logits.argmax(axis=2)[..., None] == np.arange(logits.shape[2])).mean(axis=1)
        return (probabilities if self.kind == "mean" else logits).mean(axis=1)

    def describe(self) -> str:
        return f"{'a vote' if self.kind == 'vote' else 'the mean'} over {self.draws} draws"
