"""What a certificate about a norm ball or a blur may say. It is all advice, and the checker trusts none of it."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from solver.certificate_format.container import pack

KIND = "steps"


def _array(dimensions: int, types: tuple[str, ...], least: float, greatest: float) -> AfterValidator:
    def check(array: np.ndarray) -> np.ndarray:
        if array.ndim != dimensions or array.dtype not in types:
            raise ValueError("an array has the wrong type or shape")
        if not (array.min(initial=0) >= least and array.max(initial=0) <= greatest):
            raise ValueError(f"a number is outside {least}..{greatest}")
        return array

    return AfterValidator(check)


Indexes = Annotated[np.ndarray, _array(1, ("<i4",), 0, np.inf)]
Fractions = Annotated[np.ndarray, _array(1, ("<f8",), 0, 1)]
Table = Annotated[np.ndarray, _array(2, ("<f2", "<f4", "<f8"), 0, np.inf)]
Rule = Literal["parallel", "adaptive"]


class Advice(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, arbitrary_types_allowed=True)


class Slopes(Advice):
    """The slope of the upper line of some units. Each other unit gets the chord of its range."""

    units: Indexes
    upper: Fractions

    @model_validator(mode="after")
    def _one_for_each(self) -> Self:
        if len(self.units) != len(self.upper):
            raise ValueError("there is not one slope for each unit")
        return self


class Narrow(Advice):
    """Bound every layer again, first to last."""

    step: Literal["narrow"] = "narrow"
    rule: Rule
    slopes: Slopes | None = None


class Compare(Advice):
    """Bound each other class's lead over each rival."""

    step: Literal["compare"] = "compare"
    rule: Rule
    slopes: Slopes | None = None


class Tighten(Advice):
    """Bound some units of one layer again, each end with lower slopes of its own."""

    step: Literal["tighten"] = "tighten"
    slopes: Slopes
    targets: Indexes
    duals: Table  # [the targets' lower ends then their upper ends, slopes.units], as in `Leaves`


class Leaves(Advice):
    """A dual is a multiplier if its unit is split or has an upper slope of 0 or 1, and otherwise a lower slope."""

    nodes: Indexes
    duals: Table  # [nodes, slopes.units]
    shares: Table  # [nodes, classes that are no failure]


class Branch(Advice):
    """Rule out one rival on every leaf of a tree.

    Node 0 is the whole. Split i divides node `parents[i]` into node 2i + 1, where the unit
    `slopes.units[splits[i]]` is at least 0, and node 2i + 2, where it is at most 0.
    """

    step: Literal["branch"] = "branch"
    rival: NonNegativeInt  # its position among the rivals
    slopes: Slopes
    parents: Indexes
    splits: Indexes
    leaves: list[Leaves]


class Cut(Advice):
    """Cut the region across an input, and follow a later part of the proof on each side."""

    step: Literal["cut"] = "cut"
    input: NonNegativeInt
    at: float = Field(allow_inf_nan=False)
    below: NonNegativeInt
    above: NonNegativeInt


Step = Annotated[Narrow | Compare | Tighten | Branch | Cut, Field(discriminator="step")]


class Proof(Advice):
    parts: list[list[Step]] = Field(min_length=1)  # the first is about the whole set

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        cuts = [(at, step) for at, part in enumerate(self.parts) for step in part if isinstance(step, Cut)]
        links = [(at, side) for at, cut in cuts for side in (cut.below, cut.above)]
        if len({side for _, side in links}) < len(links) or not all(
            at < side < len(self.parts) for at, side in links
        ):
            raise ValueError("its cuts do not form a tree")
        return self

    def to_bytes(self) -> bytes:
        return pack(KIND, self.model_dump())
