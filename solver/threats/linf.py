from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from solver.records import Amount, write_amount
from solver.threats.ball import Ball
from solver.threats.norms import Norm


class LInf(Ball):
    """Every pixel may change by a small amount."""

    model_config = ConfigDict(title="Small pixel changes")

    family: Literal["linf"] = "linf"
    epsilon: Amount = Field(
        title="Largest change to a pixel (epsilon)",
        description="On the 0..1 scale, as a number such as 0.1 or a fraction such as 8/255.",
    )

    rank = 0
    ball_norm = usual_norm = Norm.LINF

    @field_validator("epsilon")
    @classmethod
    def _on_the_unit_scale(cls, epsilon: float) -> float:
        if epsilon < 0:
            raise ValueError("cannot be negative")
        if epsilon > 1:
            raise ValueError(
                f'pixels run from 0 to 1, so for {epsilon:g} grey levels write "{epsilon:g}/255"'
            )
        return epsilon

    @property
    def radius(self) -> float:
        return self.epsilon

    def condition(self) -> str:
        return f"No pixel changed by more than {write_amount(self.epsilon)}"

    def family_name(self) -> str:
        return f"linf-norm-bounded-{self.epsilon}"

    def describe(self) -> str:
        return f"changes of up to {write_amount(self.epsilon)} to every pixel"
