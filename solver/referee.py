"""The only code that can call a candidate a failure. Searches propose; the referee decides."""

from dataclasses import dataclass, field, replace

import numpy as np

from solver import measuring
from solver.cost import Meter
from solver.encoding import Encoding, is_text, is_utf8, text_of
from solver.errors import InputError
from solver.evidence import Candidate, Case, Check, Clean, CleanOutcome, Measurement, finite
from solver.failure import FailureEvent
from solver.measuring import Sampling
from solver.models.together import in_batches
from solver.streams import Purpose
from solver.system import Response, System
from solver.threats import Parameters, Threat
from solver.validity.assessor import Assessor

FAILS = "The real system's answer is a failure"


@dataclass(frozen=True)
class Referee:
    system: System
    threat: Threat
    failure: FailureEvent
    sampling: Sampling = Sampling()
    assessor: Assessor = field(default_factory=Assessor)
    has_readers: bool = False
    """People see 8-bit pictures, so a float32 witness is then also tried as they will see it."""
    _in_batches: dict[tuple[int, ...], System] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def clean(self, case: Case) -> Clean:
        """Run the untouched original. Raises InputError if the case cannot be scored."""
        class_count = self.system.model.class_count
        if not 0 <= case.label < class_count:
            raise InputError(
                f"Its label is {case.label}, but the model's classes are 0 to {class_count - 1}."
            )
        meter = Meter()
        response = self._respond(case, case.original, Purpose.ORIGINAL, self.failure.draws, meter)
        measured = self._measurement(case, response) if self.system.is_random else None
        fails = self._is_failure(case, response, measured)
        seen = _Seen.of(response)
        outcome = _clean_outcome(response, case.label, fails)
        verdict = self.assessor.of_original(case, self.threat)
        return Clean(
            outcome, fails, seen.prediction, seen.outputs, seen.suspicion, measured, meter.cost, verdict
        )

    def rivals(self, case: Case) -> list[int]:
        return self.failure.rivals(case.label, self.system.model.class_count)

    def submit(self, case: Case, image: np.ndarray, parameters: Parameters | None = None) -> Candidate:
        """Encode a proposed image, and judge the bytes."""
        return self.check(case, self.threat.encoding.to_bytes(image), parameters or [])

    def check(self, case: Case, content: bytes, parameters: Parameters) -> Candidate:
        """Decode an artifact, test that it lies in the threat set, and run the real system on it alone.

        Alone, because a model's last bits can depend on the rest of the batch, and a witness must fail again for
        anyone who loads it afresh. On a random system this only gives the candidate its `selection` rate: nothing
        fails until it has been through `measure`.
        """
        image = self.threat.encoding.from_bytes(content)
        checks = _well_formed(image, case.original)
        if not all(check.passed for check in checks):
            return Candidate(content, parameters, checks, feasible=False, failing=False)
        checks += self.threat.checks(case.original, image, parameters)
        feasible, distance = (
            all(check.passed for check in checks),
            self.threat.distance(case.original, image, parameters),
        )
        meter = Meter()
        response = self._respond(case, image, Purpose.SELECTION, self.sampling.selection_draws, meter)
        unjudged = Candidate(content, parameters, checks, feasible, False, finite(distance), cost=meter.cost)
        candidate = self._assessed(case, image, self._with_answers(case, unjudged, response))
        if self.system.is_random:
            return replace(candidate, selection=self._measurement(case, response))
        failing = self._is_failure(case, response, None)
        return self._as_shown(
            case, image, replace(candidate, failing=failing, checks=[*checks, Check(FAILS, failing)])
        )

    def measure(self, case: Case, chosen: Candidate, earlier: int = 0) -> Candidate:
        """Judge a random system's chosen candidate on fresh draws, after `earlier` others of the same case."""
        image, meter = self.threat.encoding.from_bytes(chosen.content), Meter(chosen.cost)
        response = self._respond(case, image, Purpose.CANDIDATE, self.failure.draws, meter)
        measured = replace(self._measurement(case, response, earlier), earlier=earlier)
        failing = self._is_failure(case, response, measured)
        name = (
            f"On fresh draws, the lower limit of its chance of failing reaches {self.failure.probability:g}"
        )
        decided = replace(
            self._with_answers(case, chosen, response),
            failing=failing,
            checks=[*chosen.checks, Check(name, failing)],
            measurement=measured,
            cost=meter.cost,
        )
        return self._as_shown(case, image, decided, earlier)

    def screen(
        self, case: Case, images: np.ndarray, stream: np.random.Generator, draws: int, meter: Meter
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of many inputs, the share of its answers that fail and their mean margin.

        This is for counting and for guiding a search: only `check` makes a witness.
        """
        repeated = np.repeat(images, draws, axis=0)
        response = _finite(
            self._screening(images.shape[1:]).respond(repeated, [stream] * len(repeated), meter)
        )
        found = (
            self.failure.occurs_in(response, case.label),
            self.failure.margins(response.outputs, case.label),
        )
        shares, margins = (values.reshape(-1, draws).mean(axis=1) for values in found)
        return shares, margins

    def _screening(self, shape: tuple[int, ...]) -> System:
        if shape not in self._in_batches:
            fed = self.system.shapes(shape)[-1]
            self._in_batches[shape] = replace(self.system, model=in_batches(self.system.model, fed))
        return self._in_batches[shape]

    def _assessed(self, case: Case, image: np.ndarray, candidate: Candidate) -> Candidate:
        if not candidate.feasible:
            return candidate
        (verdict,) = self.assessor.verdicts(case, self.threat, [candidate.parameters], image[None])
        flags = self.threat.flags(case.original, image, candidate.parameters) + self.system.cautions(image)
        return replace(candidate, verdict=verdict, proxy=self.assessor.proxy(case, image), flags=flags)

    def _as_shown(self, case: Case, image: np.ndarray, candidate: Candidate, earlier: int = 0) -> Candidate:
        """This decides no state. A random system's picture gets draws of its own, and the witness's test."""
        if not (self.has_readers and candidate.is_witness and self.threat.encoding is Encoding.FLOAT32):
            return candidate
        picture, meter = Encoding.UINT8.round(image), Meter(candidate.cost)
        if np.array_equal(picture, image):
            return replace(candidate, fails_as_shown=True)
        try:
            response = self._respond(case, picture, Purpose.PICTURE, self.failure.draws, meter)
        except InputError:
            return replace(candidate, cost=meter.cost)
        measured = self._measurement(case, response, earlier) if self.system.is_random else None
        return replace(candidate, fails_as_shown=self._is_failure(case, response, measured), cost=meter.cost)

    def _respond(self, case: Case, image: np.ndarray, purpose: Purpose, draws: int, meter: Meter) -> Response:
        if not self.system.is_random:
            return _finite(self.system.respond(image[None], meter=meter))
        return _finite(measuring.answers(self.system, case, image, self.sampling.seed, purpose, draws, meter))

    def _measurement(self, case: Case, response: Response, earlier: int = 0) -> Measurement:
        risk = measuring.risk_of(self.failure, self.sampling.cases, earlier)
        return measuring.measurement(response, case.label, self.failure, risk)

    def _is_failure(self, case: Case, response: Response, measured: Measurement | None) -> bool:
        if measured:
            return measured.low >= self.failure.probability
        return bool(self.failure.occurs_in(response, case.label)[0])

    def _with_answers(self, case: Case, candidate: Candidate, response: Response) -> Candidate:
        margin = finite(self.failure.margins(response.outputs, case.label).mean())
        return replace(candidate, margin=margin, **vars(_Seen.of(response)))


@dataclass(frozen=True)
class _Seen:
    """One answer, or the usual one among many draws, with their mean outputs."""

    prediction: int
    outputs: list[float]
    rejected: bool
    suspicion: float | None

    @classmethod
    def of(cls, response: Response) -> "_Seen":
        return cls(
            int(np.bincount(response.predictions).argmax()),
            response.outputs.mean(axis=0, dtype=np.float64).tolist(),
            bool(response.rejected.mean() > 0.5),
            None if response.suspicion is None else float(response.suspicion.mean()),
        )


def _clean_outcome(response: Response, label: int, fails: bool) -> CleanOutcome:
    """Over many draws, the most frequent of the three. An original that meets the failure event is not correct."""
    correct = response.is_correct(label)
    counts = {
        CleanOutcome.WRONG: (~correct & ~response.rejected).sum(),
        CleanOutcome.REJECTED: response.rejected.sum(),
        CleanOutcome.CORRECT: 0 if fails else correct.sum(),
    }
    return max(counts, key=counts.__getitem__)


def _finite(response: Response) -> Response:
    if not response.is_finite:
        raise InputError("The system's outputs include NaN or infinity, so it has no answer to score.")
    return response


def _well_formed(image: np.ndarray, original: np.ndarray) -> list[Check]:
    if is_text(original):
        return [Check("It is text in UTF-8", is_text(image) and is_utf8(text_of(image)))]
    return [
        Check(
            "It has the original's shape and type", (image.shape, image.dtype) == (original.shape, np.float32)
        ),
        Check("Every value lies between 0 and 1", bool(((image >= 0) & (image <= 1)).all())),
    ]
