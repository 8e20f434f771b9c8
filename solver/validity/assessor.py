"""A protocol's rule and proxy, ready to run."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from solver.errors import InputError
from solver.evidence import Case, Verdict, finite
from solver.records import files_within
from solver.states import Validity
from solver.threats import Parameters, Threat
from solver.validity.proxies import Proxy, Scorer
from solver.validity.rules import Judge, Rule

SAYABLE = (Validity.VALID, Validity.INVALID, Validity.UNCERTAIN)


@dataclass(frozen=True)
class Assessor:
    judge: Judge | None = None
    scorer: Scorer | None = None

    def of_original(self, case: Case, threat: Threat) -> Verdict | None:
        return self._judged(case, threat, [[]], case.original[None])[0] if self.judge else None

    def verdicts(
        self, case: Case, threat: Threat, parameters: list[Parameters], inputs: np.ndarray
    ) -> list[Verdict | None]:
        """A rule that does not accept the original cannot be believed about its changes, for or against."""
        original = self.of_original(case, threat)
        if original is None:
            return [None] * len(inputs)
        verdicts = self._judged(case, threat, parameters, inputs)
        if original.validity is Validity.VALID:
            return list(verdicts)
        return [replace(verdict, validity=Validity.UNCERTAIN, label=None) for verdict in verdicts]

    def proxy(self, case: Case, changed: np.ndarray) -> float | None:
        return finite(self.scorer(case, changed)) if self.scorer else None

    def _judged(
        self, case: Case, threat: Threat, parameters: list[Parameters], inputs: np.ndarray
    ) -> list[Verdict]:
        assert self.judge, "the callers check"
        verdicts = self.judge(case, threat, parameters, inputs)
        if len(verdicts) != len(inputs):
            raise InputError(
                f"The rule gave {len(verdicts)} verdicts for {len(inputs)} inputs.", "validity.rule"
            )
        return [_believable(verdict, case) for verdict in verdicts]


def _believable(verdict: Verdict, case: Case) -> Verdict:
    """A plug-in's slip must not become a witness. Its NumPy numbers must also become ones that JSON can hold."""
    if not isinstance(verdict, Verdict) or verdict.validity not in SAYABLE:
        raise InputError(
            "The rule must give each input a Verdict of valid, invalid or uncertain.", "validity.rule"
        )
    validity, label = Validity(verdict.validity), None if verdict.label is None else int(verdict.label)
    contradicts = label is not None and (label == case.label) == (validity is Validity.INVALID)
    if contradicts and validity is not Validity.UNCERTAIN:
        facts = (
            f"The rule called an input {validity} with class {label}, but the case's label is {case.label}."
        )
        raise InputError(f"{facts} An input is valid exactly when it keeps that label.", "validity.rule")
    score = None if verdict.score is None else finite(verdict.score)
    return Verdict(validity, label if validity is Validity.INVALID else None, score)


def open_assessor(rule: Rule | None, proxy: Proxy | None, files: Mapping[str, bytes]) -> Assessor:
    """`files` holds the protocol's attached files by their places."""
    return Assessor(
        rule.opened(files_within(files, "validity.rule")) if rule else None,
        proxy.opened(files_within(files, "validity.proxy")) if proxy else None,
    )
