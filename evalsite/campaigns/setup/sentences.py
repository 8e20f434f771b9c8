"""The example texts of the set-up pages."""

from dataclasses import dataclass

from evalsite.campaigns import text_diff
from evalsite.campaigns.setup.fields.controls import titled
from evalsite.campaigns.setup.pictures import label_of
from evalsite.campaigns.text_diff import Run
from solver.encoding import text_of
from solver.evidence import Case
from solver.threats import Threat

LEAD, LENGTH = 80, 260


@dataclass(frozen=True)
class Sentence:
    caption: list[Run]
    runs: list[Run]


def labelled(sample: Case, names: list[str]) -> Sentence:
    return _sentence(label_of(sample, names), text_diff.spelt_out(text_of(sample.image)))


def reach_of(threat: Threat, sample: Case) -> list[Sentence]:
    original = text_of(sample.image)
    edited = [
        _sentence(titled(caption), text_diff.compare(original, text_of(changed)).after)
        for caption, changed in threat.extremes(sample.image)
    ]
    return [_sentence("Original", text_diff.spelt_out(original)), *edited]


def _sentence(caption: str, runs: list[Run]) -> Sentence:
    brief = text_diff.excerpt(text_diff.spelt_out(caption), 0, LENGTH)
    return Sentence(brief, text_diff.excerpt(runs, LEAD, LENGTH))
