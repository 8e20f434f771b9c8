"""Balls that limit the whole change, rather than each pixel's."""

from typing import Literal

from pydantic import ConfigDict, Field

from solver.records import Amount, write_amount
from solver.threats.ball import Ball
from solver.threats.norms import Norm


class LpBall(Ball):
    epsilon: Amount = Field(
        ge=0,
        le=1e9,
        title="Largest norm of the change (epsilon)",
        description="With pixels on the 0..1 scale.",
    )

    @property
    def radius(self) -> float:
        return self.epsilon

    def condition(self) -> str:
        return f"The change has an {self.ball_norm.name} norm of at most {write_amount(self.epsilon)}"

    def family_name(self) -> str:
        return f"{self.ball_norm}-norm-bounded-{self.epsilon}"

    def describe(self) -> str:
        return f"changes with an {self.ball_norm.name} norm of up to {write_amount(self.epsilon)}"


class L1(LpBall):
    """The sum of all pixels' changes is limited, so a few may change a lot."""

    model_config = ConfigDict(title="A few pixels (L1)")

    family: Literal["l1"] = "l1"
    ball_norm = usual_norm = Norm.L1


class L2(LpBall):
    """The Euclidean length of the change is limited."""

    model_config = ConfigDict(title="A short change (L2)")

    family: Literal["l2"] = "l2"
    ball_norm = usual_norm = Norm.L2
