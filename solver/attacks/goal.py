"""The failure event, applied to a batch in which every row has a label of its own."""

from dataclasses import dataclass, field

import numpy as np

from solver.failure import FailureEvent
from solver.system import Response, System
from solver.system.pipeline import SMALLEST_PROBABILITY


@dataclass(frozen=True)
class Goal:
    system: System
    failure: FailureEvent
    _masks: dict[int, np.ndarray] = field(default_factory=dict)

    def rivals(self, labels: np.ndarray) -> np.ndarray:
        """[R, classes]: which answers are failures."""
        count = self.system.model.class_count
        for label in set(labels.tolist()) - self._masks.keys():
            self._masks[label] = np.isin(np.arange(count), self.failure.rivals(label, count))
        return np.array([self._masks[label] for label in labels.tolist()])

    def occurs(self, response: Response, labels: np.ndarray) -> np.ndarray:
        fails = np.zeros(len(labels), dtype=bool)
        # A right answer is never a failure, and most answers are right.
        suspect = ~response.is_correct(labels) & np.isfinite(response.outputs).all(axis=1)
        for label in set(labels[suspect].tolist()):
            rows = suspect & (labels == label)
            fails[rows] = self.failure.occurs_in(
                Response(response.outputs[rows], response.rejected[rows]), label
            )
        return fails

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        """The real system's outputs, on a scale where differences do not saturate."""
        return np.log(np.maximum(outputs, SMALLEST_PROBABILITY)) if self._answers_in_shares else outputs

    def leads(self, logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """[R, classes]: by how much each rival falls short of a failure."""
        is_rival = self.rivals(labels)
        safe = np.where(is_rival, -np.inf, logits.astype(np.float64)).max(axis=1, keepdims=True)
        with np.errstate(invalid="ignore"):
            return np.where(is_rival, safe - logits + self.margin, np.inf)

    def with_suspicion(self, loss: np.ndarray, suspicion: np.ndarray) -> np.ndarray:
        """One scale for both conditions: the margin until a rival is ahead, and from there on the rule's score."""
        excess = np.arctan(suspicion - self.limit) / np.pi
        if self.failure.rejection == "failure":
            return excess
        return np.where((loss > 0) & (excess > 0), 0.5 - excess, np.where(loss > 0, 0.5 + loss, loss))

    @property
    def limit(self) -> float:
        return self.system.guard.limit if self.system.guard else np.inf

    @property
    def margin(self) -> float:
        """In logits. A margin between shares has no such equal, so only `occurs` applies it."""
        return 0.0 if self._answers_in_shares else self.failure.margin

    @property
    def _answers_in_shares(self) -> bool:
        aggregation = self.system.aggregation
        return aggregation.kind != "mean_logits" if aggregation else self.system.gives_probabilities
