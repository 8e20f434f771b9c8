"""The declared sets of allowed changes. Each family is one module here."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from solver.catalogue import Catalogue
from solver.threats.base import Parameters, Threat

THREATS = Catalogue(Threat, __name__, tag="family")
AnyThreat = Annotated[SerializeAsAny[Threat], BeforeValidator(THREATS.parse)]

__all__ = ["THREATS", "AnyThreat", "Parameters", "Threat"]
