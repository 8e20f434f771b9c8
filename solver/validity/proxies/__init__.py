"""Scores that order the candidates that readers get. A proxy never gives a verdict."""

from collections.abc import Callable, Mapping
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from solver.catalogue import Catalogue
from solver.evidence import Case
from solver.records import Record

Scorer = Callable[[Case, np.ndarray], float]


class Proxy(Record):
    kind: str

    def opened(self, files: Mapping[str, bytes]) -> Scorer:
        """The score of one changed input. The higher, the likelier it is thought to have kept its label."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


PROXIES = Catalogue(Proxy, __name__)
AnyProxy = Annotated[SerializeAsAny[Proxy], BeforeValidator(PROXIES.parse)]
