"""What a defence's makers say of it."""

from pydantic import Field

from solver.access import Access
from solver.records import Amount, Record


class Claim(Record):
    mechanism: str = Field(
        "", max_length=2000, pattern="^[^\x00]*$", title="Mechanism", description="Why it is said to work."
    )
    epsilon: Amount | None = Field(
        None, ge=0, title="Epsilon", description="In the threat's norm. By default, the threat's own."
    )
    accuracy: float | None = Field(
        None, ge=0, le=1, title="Robust accuracy", description="As a share: 0.95 stands for 95%."
    )
    access: Access = Field(
        Access.GRADIENTS, title="Attacker's access", description="The strongest attacker that it allows."
    )
