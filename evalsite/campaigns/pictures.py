"""A case's images as people are shown them. Arrays are float32 [C, H, W] on 0..1."""

import math
from dataclasses import dataclass

import numpy as np

from evalsite.artifacts import store
from evalsite.campaigns import library
from evalsite.campaigns.models import Campaign, Candidate, Case

# Orange against blue, which does not depend on telling red from green.
LIGHTER = np.array([1.0, 0.6, 0.15])[:, None, None]
DARKER = np.array([0.2, 0.55, 1.0])[:, None, None]
GREATEST_FACTOR = 1_000_000


@dataclass(frozen=True)
class Difference:
    image: np.ndarray
    """Black where nothing changed."""
    factor: int
    signed: bool
    """Whether hue gives the direction of change. A colour image needs its hues to show which channel changed."""
    largest: float
    changed_pixels: int


def original_of(case: Case) -> np.ndarray:
    assert case.campaign.data_file, "a launched campaign has data"
    return library.open_data(case.campaign.data_file).cases([case.index])[0].original


def is_drawable(candidate: Candidate) -> bool:
    """The referee runs the system only on a well-formed input, so having outputs shows that this is one."""
    return bool(candidate.outputs)


def image_of(candidate: Candidate) -> np.ndarray:
    return decoded(candidate.case.campaign, candidate)


def decoded(campaign: Campaign, candidate: Candidate) -> np.ndarray:
    return campaign.protocol.threat.encoding.from_bytes(store.read(candidate.artifact_id))


def difference_of(candidate: Candidate) -> Difference:
    encoding = candidate.case.campaign.protocol.threat.encoding
    return amplify(encoding.change(image_of(candidate), original_of(candidate.case)))


def amplify(change: np.ndarray) -> Difference:
    """Scale a signed change by the greatest whole factor that clips nothing."""
    size = np.abs(change)
    largest, signed = float(size.max()), len(change) == 1
    factor = max(1, math.floor(min(1 / largest, GREATEST_FACTOR))) if largest else 1
    image = factor * size * (np.where(change > 0, LIGHTER, DARKER) if signed else 1)
    return Difference(image.astype(np.float32), factor, signed, largest, int(size.any(axis=0).sum()))
