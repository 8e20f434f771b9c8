"""Task rules and simulators that say whether a change kept its label. Each module here defines one."""

from collections.abc import Callable, Mapping
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from solver.catalogue import Catalogue
from solver.evidence import Case, Verdict
from solver.records import Record
from solver.threats import Parameters, Threat

Judge = Callable[[Case, Threat, list[Parameters], np.ndarray], list[Verdict]]


class Rule(Record):
    kind: str

    def judge(
        self, case: Case, threat: Threat, parameters: list[Parameters], inputs: np.ndarray
    ) -> list[Verdict]:
        """One verdict for each final, composed input. The untouched original comes with no parameters."""
        raise NotImplementedError

    def opened(self, files: Mapping[str, bytes]) -> Judge:
        """A rule with `FileName` fields reads them here, by the field's name."""
        return self.judge

    def require_fit(self, threat: Threat) -> None:
        """Raise ValueError if it cannot speak of this threat's changes."""

    def describe(self) -> str:
        """A clause that follows "A change keeps its label when"."""
        raise NotImplementedError


RULES = Catalogue(Rule, __name__)
AnyRule = Annotated[SerializeAsAny[Rule], BeforeValidator(RULES.parse)]
