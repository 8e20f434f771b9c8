"""A campaign's stored images and texts as its study's readers get them."""

import numpy as np

from adjudication import studies
from adjudication.models import Item
from evalsite.campaigns import pictures
from evalsite.campaigns.models import Campaign, Candidate
from solver.encoding import to_levels


def offer_candidate(campaign: Campaign, candidate: Candidate, source: str) -> Item:
    """Put the very bytes that the system was given before readers. Offering it again changes nothing."""
    assert campaign.study, "only a campaign that people judge offers anything"
    return studies.add_item(
        campaign.study,
        key=candidate.item_key,
        source=source,
        stimulus=stimulus_of(pictures.decoded(campaign, candidate)),
        artifact_sha256=candidate.artifact_id,
    )


def stimulus_of(example: np.ndarray) -> np.ndarray | str:
    return to_levels(example) if example.shape else str(example.item())
