"""What the searches of one case have learnt so far. Nothing here depends on any other case."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from solver.attacks.ledger import Ledger
from solver.evidence import Case


@dataclass(eq=False)
class Pursuit:
    """A lead is how far the best answer that is no failure is ahead of a rival, in logits."""

    case: Case
    rivals: list[int]
    """The classes worth aiming at. Their order breaks ties."""
    ledger: Ledger = field(default_factory=Ledger)
    original_leads: np.ndarray | None = None
    """[classes]"""
    leads: np.ndarray | None = None
    """[classes]: the least seen, over each rival."""
    is_guided: bool = False
    """Whether the searches so far had something to follow, so that a lead that is still wide means something."""
    followed_gradients: bool = False
    was_misled: bool = False
    """Whether a search without gradients has done better than those with them."""

    def see(self, leads: np.ndarray) -> None:
        self.leads = leads if self.leads is None else np.fmin(self.leads, leads)

    @property
    def lead(self) -> float:
        return np.inf if self.leads is None else float(self.leads.min())

    def near_rivals(self, near: float | None) -> list[int]:
        """Those over which at most this share of the original lead is left, the likeliest first."""
        if self.leads is None:
            return self.rivals
        ranked = sorted(self.rivals, key=self.leads.tolist().__getitem__)
        if near is None or self.original_leads is None or self.was_misled or not self.is_guided:
            return ranked
        if near == 0:
            return []
        is_far = self.leads[ranked] > near * np.maximum(self.original_leads[ranked], 0)
        return list(compress(ranked, ~is_far))

    def is_near(self, near: float | None) -> bool:
        return near is None or bool(self.near_rivals(near))
