"""The failure event: the one predicate that searches aim at, the referee applies and the report counts."""

import numpy as np

from solver.records import Record


class FailureEvent(Record):
    """The system fails when its answer is not the label."""

    def rivals(self, label: int, class_count: int) -> list[int]:
        """The answers that count as a failure for a case with this label."""
        return [rival for rival in range(class_count) if rival != label]

    def occurs(self, outputs: np.ndarray, label: int) -> np.ndarray:
        """For each row of `outputs` [N, classes], whether the system's answer is a failure."""
        return np.isin(outputs.argmax(axis=1), self.rivals(label, outputs.shape[1]))
