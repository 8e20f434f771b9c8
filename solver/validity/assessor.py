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


@dataclass(frozen=True)
class Assessor:
    judge: Judge | None = None
    scorer: Scorer | None = None

    def of_original(self, case: Case, threat: Threat) -> Verdict | None:
        return self._judged(case, threat, [[]], case.image[None])[0] if self.judge else None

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
        return verdicts


def open_assessor(rule: Rule | None, proxy: Proxy | None, files: Mapping[str, bytes]) -> Assessor:
    """`files` holds the protocol's attached files by their places."""
    return Assessor(
        rule.opened(files_within(files, "validity.rule")) if rule else None,
        proxy.opened(files_within(files, "validity.proxy")) if proxy else None,
    )
