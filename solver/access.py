from enum import StrEnum


class Access(StrEnum):
    """What the attacker can see of the system, from most to least."""

    GRADIENTS = "gradients"
    SCORES = "scores"
    LABELS = "labels"

    def includes(self, other: "Access") -> bool:
        return list(Access).index(self) <= list(Access).index(other)
