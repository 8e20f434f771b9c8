"""A case's texts as people who may know its label are shown them."""

from dataclasses import dataclass

from evalsite.artifacts.store import DamagedArtifact
from evalsite.campaigns.models import Candidate, Case
from evalsite.campaigns.showing import pictures, text_diff
from evalsite.campaigns.showing.text_diff import Run, TextDiff

TILE_LEAD = 70
TILE_LENGTH = 400


@dataclass(frozen=True)
class Texts:
    diff: TextDiff
    has_artifact: bool
    edits: list[list[Run]]
    """Each in words, in the order made."""


def texts_of(case: Case, candidate: Candidate | None) -> Texts:
    """Raises DamagedArtifact if the candidate's bytes are not those that were stored."""
    original = pictures.original_of(case).item()
    if candidate is None or not pictures.is_drawable(candidate):
        return Texts(text_diff.compare(original, original), False, [])
    threat = case.campaign.protocol.threat
    changed = pictures.decoded(case.campaign, candidate).item()
    edits = [text_diff.spelt_out(threat.caption([edit])) for edit in candidate.parameters]
    return Texts(text_diff.compare(original, changed), True, edits)


def excerpt_of(case: Case) -> list[Run]:
    """The part of the witness that was changed, or else the start of the original."""
    try:
        runs = texts_of(case, case.witness).diff.after
    except DamagedArtifact:  # the case's own page says so
        runs = texts_of(case, None).diff.after
    return text_diff.excerpt(runs, TILE_LEAD, TILE_LENGTH)
