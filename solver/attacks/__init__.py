"""Searches. They only propose candidates; the referee decides."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from solver.records import Catalogue, Record


class Attack(Record):
    """One search of a norm ball, with its exact budget."""

    kind: str

    def describe(self) -> str:
        raise NotImplementedError


ATTACKS = Catalogue(Attack, __name__)
AnyAttack = Annotated[SerializeAsAny[Attack], BeforeValidator(ATTACKS.parse)]
