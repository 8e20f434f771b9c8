"""What a defence's makers say of it, and the set of changes that they say it of."""

from typing import Any, Self

from pydantic import Field, ValidationError, field_validator

from solver.access import Access
from solver.encoding import Encoding
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.names import suggestion
from solver.records import Amount, Record, attached_files
from solver.threats import THREATS, Threat
from solver.threats.ball import Ball
from solver.threats.containment import NO_PART_OF_THE_SET, settings_of
from solver.threats.norms import Norm
from solver.threats.provable import Provable
from solver.threats.semantic import Semantic


class Claim(Record):
    mechanism: str = Field(
        "", max_length=2000, pattern="^[^\x00]*$", title="Mechanism", description="Why it is said to work."
    )
    family: str | None = Field(
        None,
        title="Claimed against",
        description="The family of changes that the claim is about. By default, the threat's own.",
    )
    epsilon: Amount | None = Field(
        None, ge=0, title="Epsilon", description="In that family's norm. By default, the threat's own."
    )
    settings: dict[str, Any] | None = Field(
        None,
        title="Claimed changes",
        description="For a family that is no norm ball: its keys, as under [threat], with any file given by its "
        "SHA-256. By default, the threat's own.",
    )
    accuracy: float | None = Field(
        None, ge=0, le=1, title="Robust accuracy", description="As a share: 0.95 stands for 95%."
    )
    access: Access = Field(
        Access.GRADIENTS, title="Attacker's access", description="The strongest attacker that it allows."
    )

    @field_validator("family")
    @classmethod
    def _of_a_threat(cls, family: str | None) -> str | None:
        name = family and family.strip().lower()
        if name is not None and name not in THREATS:
            raise ValueError(f'there is no family "{family}". {suggestion(name, list(THREATS))}')
        return name

    def changes(self, threat: Threat) -> Threat:
        """Its own set, with whatever it leaves out taken from the campaign's threat. Raises InputError."""
        family = self.family or self._usual_family(threat)
        self._require_whole(family, is_the_threats=family == threat.family)
        keys = self.settings
        if keys is None:
            keys = settings_of(threat) if family == threat.family else {}
        try:
            return THREATS.parse(
                keys | {"family": family} | ({} if self.epsilon is None else {"epsilon": self.epsilon})
            )
        except ValidationError as error:
            mistake = first_mistake(error)
            place = "epsilon" if has_epsilon(family) else f"settings.{mistake.place}".rstrip(".")
            raise InputError(mistake.message, f"claim.{place}") from None

    def spelt_out(self, threat: Threat, knows_files: bool) -> Self:
        """With its set written down, so that it stays the same claim beside another threat."""
        changes = self.changes(threat)
        if isinstance(changes, Ball):
            return self.model_copy(
                update={"family": changes.family, "epsilon": getattr(changes, "epsilon", None)}
            )
        settings = settings_of(changes) if knows_files or not attached_files(changes) else self.settings
        return self.model_copy(update={"family": changes.family, "settings": settings})

    def _usual_family(self, threat: Threat) -> str:
        """An epsilon beside a threat that has none is in the norm that the threat names, or else L-infinity."""
        if self.epsilon is None or has_epsilon(threat.family) or threat.encoding is Encoding.TEXT:
            return threat.family
        if isinstance(threat, Semantic) and threat.within:
            return threat.within.norm.value
        return (threat.norm if isinstance(threat, Provable) and threat.norm else Norm.LINF).value

    def _require_whole(self, family: str, is_the_threats: bool) -> None:
        is_ball = issubclass(THREATS[family], Ball)
        if self.epsilon is not None and not has_epsilon(family):
            fix = 'Remove it, or name its norm as the family of the claim, such as "linf".'
            raise InputError(f"a claim about {family} changes has no epsilon. {fix}", "claim.epsilon")
        if self.settings is not None and is_ball:
            raise InputError("a claim about a norm ball has an epsilon alone. Remove them.", "claim.settings")
        if self.settings is not None and self.family is None:
            raise InputError("is required with claim.settings", "claim.family")
        for key in sorted(NO_PART_OF_THE_SET.intersection(self.settings or ())):
            raise InputError("does not say which changes are allowed. Remove it.", f"claim.settings.{key}")
        if not is_the_threats and self.epsilon is None and has_epsilon(family):
            raise InputError("is required, since the threat is of another family", "claim.epsilon")
        if not is_the_threats and self.settings is None and not is_ball:
            fix = "Use the threat's own, or give claim.settings in a campaign file."
            raise InputError(f"nothing says which {family} changes are claimed. {fix}", "claim.family")


def has_epsilon(family: str) -> bool:
    return issubclass(THREATS[family], Ball) and "epsilon" in THREATS[family].model_fields
