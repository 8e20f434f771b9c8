"""The example images of the set-up pages."""

import base64
from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User

from adjudication import studies
from solver.datasets import Dataset
from solver.encoding import content_hash, to_png
from solver.evidence import Case
from solver.threats import Threat


@dataclass(frozen=True)
class Picture:
    caption: str
    uri: str


def reveal_samples(dataset: Dataset, count: int, user: User) -> list[Case]:
    """Examples of as many classes as possible, noted as seen by this user.

    They come from the end of the data because cases are usually taken from its start, and an evaluator who has
    seen a case can no longer judge it blind.
    """
    labels = np.unique(dataset.labels)[:count]
    by_class = [np.flatnonzero(dataset.labels == label)[::-1] for label in labels]
    indexes = [int(members[turn]) for turn in range(count) for members in by_class if turn < len(members)]
    samples = dataset.cases(indexes[:count])
    studies.record_unblinding(user, [content_hash(sample.image) for sample in samples])
    return samples


def labelled(sample: Case, names: list[str]) -> Picture:
    return picture(label_of(sample, names), sample.image)


def label_of(sample: Case, names: list[str]) -> str:
    return names[sample.label] if 0 <= sample.label < len(names) else f"{sample.label} (no such class)"


def reach_of(threat: Threat, sample: Case) -> list[Picture]:
    images = [("Original", sample.image), *threat.extremes(sample.image)]
    return [picture(caption, image) for caption, image in images]


def picture(caption: str, image: np.ndarray) -> Picture:
    return Picture(caption, f"data:image/png;base64,{base64.b64encode(to_png(image)).decode()}")
