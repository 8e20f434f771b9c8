"""The example images of the set-up pages."""

import base64
import itertools
from dataclasses import dataclass, replace

import numpy as np
from django.contrib.auth.models import User

from adjudication import studies
from solver.datasets import Dataset
from solver.encoding import content_hash, to_png
from solver.evidence import Case
from solver.threats import Threat
from solver.threats.semantic import Semantic


@dataclass(frozen=True)
class Picture:
    caption: str
    uri: str
    is_feasible: bool = True


@dataclass(frozen=True)
class Section:
    """A part of the contact sheet, with a strip of pictures for each sample."""

    heading: str
    strips: list[list[Picture]]


def reveal_samples(dataset: Dataset, count: int, user: User) -> list[Case]:
    """Examples of as many classes as possible, noted as seen by this user.

    They come from the end of the data because cases are usually taken from its start, and an evaluator who has
    seen a case can no longer judge it blind.
    """
    labels = np.unique(dataset.labels)[:count]
    by_class = [np.flatnonzero(dataset.labels == label)[::-1] for label in labels]
    indexes = [int(members[turn]) for turn in range(count) for members in by_class if turn < len(members)]
    samples = dataset.cases(indexes[:count])
    studies.record_unblinding(user, [content_hash(sample.original) for sample in samples])
    return samples


def labelled(sample: Case, names: list[str]) -> Picture:
    return picture(label_of(sample, names), sample.original)


def label_of(sample: Case, names: list[str]) -> str:
    return names[sample.label] if 0 <= sample.label < len(names) else f"{sample.label} (no such class)"


def contact_sheet(threat: Threat, samples: list[Case]) -> list[Section]:
    """A composition on every sample, and then each of its transforms alone on one sample in turn."""
    if not isinstance(threat, Semantic):
        return [Section("", [reach_of(threat, sample) for sample in samples])]
    threat.require_shape(samples[0].original.shape)
    composed = [_far_ends(threat, sample) for sample in samples]
    if len(threat.transforms) == 1:
        return [Section("", composed)]
    alone = [
        Section(f"Only {each.transforms[0].describe()}", [_far_ends(each, sample)])
        for each, sample in zip(threat.each_alone(), itertools.cycle(samples))
    ]
    return [Section("All together, in order", composed), *alone]


def _far_ends(threat: Semantic, sample: Case) -> list[Picture]:
    ends = threat.far_ends(sample.original)
    changed = [replace(picture(end.caption, end.image), is_feasible=end.is_feasible) for end in ends]
    return [picture("Original", sample.original), *changed]


def reach_of(threat: Threat, sample: Case) -> list[Picture]:
    images = [("Original", sample.original), *threat.extremes(sample.original)]
    return [picture(caption, image) for caption, image in images]


def picture(caption: str, image: np.ndarray) -> Picture:
    return Picture(caption, f"data:image/png;base64,{base64.b64encode(to_png(image)).decode()}")
