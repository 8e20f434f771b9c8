"""The only code that can call a candidate a failure. Searches propose; the referee decides."""

from dataclasses import dataclass

import numpy as np

from solver.errors import InputError
from solver.evidence import Candidate, Case, Check, Clean, CleanOutcome, finite
from solver.failure import FailureEvent
from solver.system import System
from solver.threats import Parameters, Threat


@dataclass(frozen=True)
class Referee:
    system: System
    threat: Threat
    failure: FailureEvent

    def clean(self, case: Case) -> Clean:
        """Run the untouched original. Raises InputError if the case cannot be scored."""
        class_count = self.system.model.class_count
        if not 0 <= case.label < class_count:
            raise InputError(
                f"Its label is {case.label}, but the model's classes are 0 to {class_count - 1}."
            )
        outputs = self._outputs(case.image[None])
        prediction = int(outputs.argmax())
        outcome = CleanOutcome.CORRECT if prediction == case.label else CleanOutcome.WRONG
        return Clean(
            outcome, bool(self.failure.occurs(outputs, case.label)[0]), prediction, outputs[0].tolist()
        )

    def rivals(self, case: Case) -> list[int]:
        return self.failure.rivals(case.label, self.system.model.class_count)

    def submit(self, case: Case, image: np.ndarray, parameters: Parameters | None = None) -> Candidate:
        """Encode a proposed image, and judge the bytes."""
        return self.check(case, self.threat.encoding.to_bytes(image), parameters or [])

    def check(self, case: Case, content: bytes, parameters: Parameters) -> Candidate:
        """Decode an artifact, test that it lies in the threat set, and run the real system on it alone.

        Alone, because a model's last bits can depend on the rest of the batch, and a witness must fail again for
        anyone who loads it afresh.
        """
        image = self.threat.encoding.from_bytes(content)
        checks = _well_formed(image, case.image)
        if not all(check.passed for check in checks):
            return Candidate(content, parameters, checks, feasible=False, failing=False)
        checks += self.threat.checks(case.image, image, parameters)
        feasible = all(check.passed for check in checks)
        outputs = self._outputs(image[None])
        failing = bool(self.failure.occurs(outputs, case.label)[0])
        return Candidate(
            content,
            parameters,
            [*checks, Check("The real system's answer is a failure", failing)],
            feasible,
            failing,
            distance=finite(self.threat.distance(case.image, image, parameters)),
            margin=finite(self.failure.margins(outputs, case.label)[0]),
            prediction=int(outputs.argmax()),
            outputs=outputs[0].tolist(),
        )

    def screen(self, case: Case, images: np.ndarray) -> np.ndarray:
        """Which of many images [N, C, H, W] fail once encoded. For counting: only `check` makes a witness."""
        return self.failure.occurs(self._outputs(self.threat.encoding.round(images)), case.label)

    def _outputs(self, images: np.ndarray) -> np.ndarray:
        outputs = self.system.outputs(images)
        if not np.isfinite(outputs).all():
            raise InputError("The system's outputs include NaN or infinity, so it has no answer to score.")
        return outputs


def _well_formed(image: np.ndarray, original: np.ndarray) -> list[Check]:
    return [
        Check(
            "It has the original's shape and type", (image.shape, image.dtype) == (original.shape, np.float32)
        ),
        Check("Every value lies between 0 and 1", bool(((image >= 0) & (image <= 1)).all())),
    ]
