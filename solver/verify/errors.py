"""Why a model cannot be verified."""

from solver.errors import InputError
from solver.models.errors import PLACE


class Unverifiable(InputError):
    """The verifier cannot represent this model. Searches can still run on it."""

    def __init__(self, message: str, place: str = PLACE) -> None:
        super().__init__(message, place)
