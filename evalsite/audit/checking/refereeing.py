"""Puts an original and its saved candidates before the referee again, and compares its word with the record."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from evalsite.audit.checking import rounding
from evalsite.audit.checking.account import Account, Kind, Problem, shown
from evalsite.audit.checking.differences import differences, plain
from solver.evidence import Candidate, Case, Measurement, Verdict
from solver.intervals import clopper_pearson
from solver.referee import Referee
from solver.system import Response
from solver.threats.blur import Blur
from solver.threats.semantic import Semantic

COUNTED = "failures", "correct", "rejected"
HERE = "the real system gives"


@dataclass(frozen=True)
class Answer:
    """What the system made of one input, as recorded or as found."""

    failing: bool
    decisions: dict[str, Any]
    """All else that a last bit could tip, such as the prediction."""
    outputs: list[float]
    suspicion: float | None
    measurements: dict[str, dict[str, Any] | None]


@dataclass(frozen=True)
class Recheck:
    """Of one input: `file` holds it."""

    referee: Referee
    case: Case
    account: Account
    kind: Kind
    file: str

    def original(self, row: Any) -> None:
        found = self.referee.clean(self.case)
        decided = {"prediction": row.prediction, "clean_outcome": row.clean_outcome}
        decisions = {"prediction": found.prediction, "clean_outcome": found.outcome.value}
        self._answers(
            Answer(row.clean_fails, decided, row.outputs, row.suspicion, {"measurement": row.measurement}),
            Answer(
                found.fails, decisions, found.outputs, found.suspicion, _measurements(found, "measurement")
            ),
        )
        self._verdict(row.verdict, found.verdict)
        if not rounding.are_close(row.outputs, found.outputs, self._allowance):
            self.account.counts["other_outputs"] += 1

    def candidate(self, row: Any, content: bytes, earlier: int) -> None:
        """`earlier` counts the case's candidates that met the fresh draws before this one."""
        found = self._checked(row, content)
        if row.feasible != found.feasible:
            self._wrong(_about_feasibility(found))
        if row.measurement and found.selection:
            found = self.referee.measure(self.case, found, earlier)
        names = "selection", "measurement"
        recorded = {name: getattr(row, name) for name in names}
        self._answers(
            Answer(row.failing, _decisions(row), row.outputs, row.suspicion, recorded),
            Answer(
                found.failing, _decisions(found), found.outputs, found.suspicion, _measurements(found, *names)
            ),
        )
        self._figures(row, found)
        if row.feasible and found.feasible:
            self._assessment(row, found)

    def _checked(self, row: Any, content: bytes) -> Candidate:
        found = self.referee.check(self.case, content, row.parameters)
        twin = self._twin(row, content) if row.feasible and not found.feasible and found.outputs else None
        if twin is None or not twin.feasible or twin.failing != found.failing:
            return found
        self.account.counts[rounding.INEXACT] += 1
        taken = "verdict", "proxy", "flags", "fails_as_shown"
        return replace(found, feasible=True, **{name: getattr(twin, name) for name in taken})

    def _twin(self, row: Any, content: bytes) -> Candidate | None:
        """The same transform as this machine renders it, if only rounding tells the two apart."""
        threat, original = self.referee.threat, self.case.original
        if isinstance(threat, Semantic) and threat.allows(row.parameters):
            rendered = threat.render(original, row.parameters)
        elif isinstance(threat, Blur) and np.shape(row.parameters[0]["kernel"]) == threat.size:
            rendered = threat.render(original, np.array(row.parameters[0]["kernel"]))
        else:
            return None
        alike = rounding.are_close_pictures(threat.encoding.from_bytes(content), rendered, threat.encoding)
        return self.referee.submit(self.case, rendered, row.parameters) if alike else None

    def _answers(self, claimed: Answer, found: Answer) -> None:
        numbers, decisions = self._numbers(claimed, found), self._decided_otherwise(claimed, found)
        if numbers or (decisions and not self._follows(claimed)):
            self._wrong(" ".join(decisions[:2] + numbers[:1]))
        elif decisions:
            self.account.ties.append(Problem(self.kind, self.file, " ".join(decisions), self.case.index))
        elif (claimed.outputs, claimed.suspicion) != (found.outputs, found.suspicion):
            self.account.counts[rounding.INEXACT] += 1

    def _numbers(self, claimed: Answer, found: Answer) -> list[str]:
        """What differs by more than rounding."""
        told = [
            fault
            for name, measured in found.measurements.items()
            for fault in _miscounted(name, claimed.measurements[name], measured)
        ]
        for name in ("outputs", "suspicion"):
            recorded, here = getattr(claimed, name), getattr(found, name)
            if not rounding.are_close(recorded, here, self._allowance):
                told.append(f"Its recorded {name}: {_brief(recorded)}. But {HERE} {_brief(here)}.")
        return told

    @property
    def _allowance(self) -> float:
        """One draw that is quantised the other way moves a mean over draws by more than its last bits."""
        return rounding.DRAWS if self.referee.system.is_random else rounding.OUTPUTS

    def _decided_otherwise(self, claimed: Answer, found: Answer) -> list[str]:
        told = [_about_failing(claimed.failing)] if claimed.failing != found.failing else []
        told += [f"Its {each.told(HERE)}" for each in differences(claimed.decisions, found.decisions)]
        counts = _counts(claimed.measurements), _counts(found.measurements)
        return told + [f"Its {each.told('the same draws give')}" for each in differences(*counts)]

    def _follows(self, claimed: Answer) -> bool:
        """Whether the recorded decisions are those that the recorded numbers call for."""
        failure, guard = self.referee.failure, self.referee.system.guard
        if self.referee.system.is_random:
            measured = claimed.measurements["measurement"]
            return claimed.failing == bool(measured and measured["low"] >= failure.probability)
        rejected = bool(guard and claimed.suspicion is not None and claimed.suspicion > guard.limit)
        response = Response(np.array([claimed.outputs]), np.array([rejected]))
        prediction = int(response.predictions[0])
        outcome = "rejected" if rejected else "correct" if prediction == self.case.label else "wrong"
        called_for = {"prediction": prediction, "rejected": rejected, "clean_outcome": outcome}
        return claimed.failing == failure.occurs_in(response, self.case.label)[0] and all(
            called_for[name] == value for name, value in claimed.decisions.items()
        )

    def _figures(self, row: Any, found: Candidate) -> None:
        for each in differences(row.distance, found.distance, "distance"):
            self._wrong(f"Its {each.told('the referee measures')}")
        if not rounding.are_close(row.margin, found.margin, 2 * self._allowance, found.outputs):
            self._wrong(f"Its margin is {shown(row.margin)}, but {HERE} {shown(found.margin)}.")

    def _assessment(self, row: Any, found: Candidate) -> None:
        self._verdict(row.verdict, found.verdict)
        if not rounding.are_close(row.proxy, found.proxy):
            self._wrong(f"Its proxy score is {shown(row.proxy)}, but the proxy gives {shown(found.proxy)}.")
        if len(row.flags) != len(found.flags):
            self._wrong(f"Its flags are {shown(row.flags)}, but the referee raises {shown(found.flags)}.")
        if row.failing == found.failing and row.fails_as_shown != found.fails_as_shown:
            self._wrong(
                f"Its fails_as_shown is {shown(row.fails_as_shown)}, but {HERE} {shown(found.fails_as_shown)}."
            )

    def _verdict(self, claimed: dict[str, Any] | None, verdict: Verdict | None) -> None:
        found = plain(asdict(verdict)) if verdict else None
        if claimed and found and rounding.are_close(claimed["score"], found["score"]):
            found["score"] = claimed["score"]
        for each in differences(claimed, found, "verdict"):
            self._wrong(f"Its {each.told('the rule gives')}")

    def _wrong(self, message: str) -> None:
        self.account.add(self.kind, self.file, message, self.case.index)


def _decisions(candidate: Any) -> dict[str, Any]:
    return {"prediction": candidate.prediction, "rejected": candidate.rejected}


def _measurements(found: object, *names: str) -> dict[str, dict[str, Any] | None]:
    measured: dict[str, Measurement | None] = {name: getattr(found, name) for name in names}
    return {name: asdict(each) if each else None for name, each in measured.items()}


def _counts(measurements: dict[str, dict[str, Any] | None]) -> dict[str, Any]:
    return {name: each and {count: each[count] for count in COUNTED} for name, each in measurements.items()}


def _miscounted(name: str, claimed: dict[str, Any] | None, found: dict[str, Any] | None) -> list[str]:
    """Counts that are near enough are taken as recorded. The limits must then be theirs exactly."""
    if (
        claimed
        and found
        and all(rounding.are_close_counts(claimed[n], found[n], found["draws"]) for n in COUNTED)
    ):
        low, high = clopper_pearson(claimed["failures"], found["draws"], found["risk"])
        found = found | {count: claimed[count] for count in COUNTED} | {"low": low, "high": high}
    return [f"Its {each.told('the same draws give')}" for each in differences(claimed, found, name)]


def _about_failing(claimed: bool) -> str:
    if claimed:
        return "It is recorded as failing, but the real system does not fail on it."
    return "It is recorded as not failing, but the real system fails on it."


def _about_feasibility(found: Candidate) -> str:
    if found.feasible:
        return "It is recorded as outside the threat, but it passes every check."
    unmet = next(check.name for check in found.checks if not check.passed)
    return (
        f'It is recorded as inside the threat, but lies outside it. The referee refuses the check "{unmet}".'
    )


def _brief(numbers: Any) -> str:
    return shown(None if numbers is None else np.round(numbers, 5).tolist())
