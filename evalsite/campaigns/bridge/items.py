"""A campaign's stored images and texts as its study's readers get them."""

import hashlib
from functools import lru_cache

import numpy as np

from adjudication import studies
from adjudication.design import Mode
from adjudication.models import Item, Purpose, Study
from evalsite.artifacts import store
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import Campaign, Candidate, Case
from evalsite.campaigns.showing import pictures
from solver import evidence
from solver.datasets import Dataset
from solver.encoding import Encoding, content_hash, to_levels


def offer_candidate(campaign: Campaign, candidate: Candidate) -> Item:
    """Put the very bytes that the system was given before readers."""
    assert campaign.study, "only a campaign that people judge offers anything"
    paired = campaign.study.mode == Mode.PAIRED
    return studies.add_item(
        campaign.study,
        key=candidate.item_key,
        source=candidate.case.source,
        stimulus=stimulus_of(pictures.decoded(campaign, candidate)),
        artifact_sha256=candidate.artifact_id,
        original=stimulus_of(untouched(campaign, candidate.case).original) if paired else None,
    )


def offer_original(campaign: Campaign, case: Case) -> Item:
    assert campaign.study, "only a campaign that people judge offers anything"
    shown = stimulus_of(untouched(campaign, case).original)
    return studies.add_item(
        campaign.study,
        key=case.item_key,
        source=case.source,
        stimulus=shown,
        artifact_sha256=case.source,
        original=shown,
    )


def add_known(study: Study, example: evidence.Case, purpose: Purpose) -> Item:
    """An untouched example, whose right answer is its label."""
    shown, source = stimulus_of(example.original), content_hash(example.original)
    return studies.add_item(
        study,
        key=f"{purpose}-{example.index}",
        source=source,
        stimulus=shown,
        artifact_sha256=source,
        original=shown,
        purpose=purpose,
        expected=example.label,
    )


def add_decoy(study: Study, example: evidence.Case, content: bytes, encoding: Encoding) -> Item:
    """A change that did not fail. It may have changed the label, so it has no right answer."""
    return studies.add_item(
        study,
        key=f"{Purpose.CONTROL}-{example.index}",
        source=content_hash(example.original),
        stimulus=stimulus_of(encoding.from_bytes(content)),
        artifact_sha256=hashlib.sha256(content).hexdigest(),
        original=stimulus_of(example.original),
        purpose=Purpose.CONTROL,
    )


def untouched(campaign: Campaign, case: Case) -> evidence.Case:
    pixels_id, dataset = _opened(campaign, campaign.protocol_sha256)
    original = dataset.cases([case.index])[0].original
    if content_hash(original) != case.source:
        raise store.DamagedArtifact(pixels_id)
    return evidence.Case(case.index, case.label, original)


def stimulus_of(example: np.ndarray) -> np.ndarray | str:
    return to_levels(example) if example.shape else str(example.item())


@lru_cache(maxsize=2)
def _opened(campaign: Campaign, protocol_sha256: str) -> tuple[str, Dataset]:
    """The pixels' hash, and the data. Opening reads every label, which a reader's answer should not wait for."""
    assert campaign.data_file, "a launched campaign has data"
    return campaign.data_file.pixel_array_id, library.open_data(campaign.data_file)
