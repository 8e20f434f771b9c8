from typing import Literal

from pydantic import ConfigDict

from solver.threats.ball import Ball
from solver.threats.norms import Norm


class Unrestricted(Ball):
    """Any image is allowed. With the closest objective, this measures how far each case is from failing."""

    model_config = ConfigDict(title="Any change")

    family: Literal["unrestricted"] = "unrestricted"

    ball_norm = Norm.LINF
    usual_norm = Norm.L1

    @property
    def radius(self) -> float:
        return 1.0

    def condition(self) -> str:
        return "Any change is allowed"

    def family_name(self) -> str:
        return "unrestricted"

    def describe(self) -> str:
        return "any change at all"
