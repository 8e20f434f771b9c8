"""What readers' settled answers mean for a candidate."""

from dataclasses import dataclass
from typing import Literal

from solver.evidence import Verdict
from solver.states import Validity


@dataclass(frozen=True)
class Reading:
    """What readers settled on. With no class and not unusable, they could not tell or did not agree."""

    label: int | None = None
    unusable: bool = False


def verdict_from(
    reading: Reading, original: Reading | None, label: int, unusable: Literal["invalid", "uncertain"]
) -> Verdict:
    """`original` is None until its own readers have settled it.

    If they misread the untouched original too, the change cannot be blamed, and the candidate stays uncertain.
    """
    if reading.label == label:
        return Verdict(Validity.VALID)
    changed = unusable == "invalid" if reading.unusable else reading.label is not None
    if changed and original == Reading(label):
        return Verdict(Validity.INVALID, reading.label)
    return Verdict(Validity.UNCERTAIN)
