"""A case's images as people are shown them. Arrays are float32 [C, H, W] on 0..1."""

import numpy as np

from evalsite.artifacts import store
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import Campaign, Candidate, Case
from evalsite.campaigns.showing.differences import Difference, amplify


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
