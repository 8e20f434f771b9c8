from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Feedback:
    """What the attacker learns about R points. Each figure is a mean over the draws."""

    failing: np.ndarray
    """[R]: the share of answers that meet the failure event."""
    loss: np.ndarray
    """[R]: what the search climbs."""
    leads: np.ndarray | None = None
    """[R, classes]: the lead over each rival, and infinity for the other classes. Needs scores."""
    gradients: np.ndarray | None = None
    """[R, C, H, W]: the direction to climb in."""
