"""The example texts of the set-up pages."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from adjudication import studies
from evalsite.campaigns.setup.fields.controls import titled
from evalsite.campaigns.setup.pictures import label_of
from evalsite.campaigns.showing import text_diff
from evalsite.campaigns.showing.text_diff import Run
from solver.datasets import Dataset
from solver.encoding import content_hash, text_of
from solver.evidence import Case
from solver.threats.text import Text

LEAD, LENGTH = 80, 260
SEARCHED = 100


@dataclass(frozen=True)
class Sentence:
    caption: list[Run]
    runs: list[Run]


@dataclass(frozen=True)
class Reach:
    examples: list[list[Sentence]]
    """An original, and then what each edit makes of it."""
    idle: list[str]
    """The edits that change none of the texts that were searched."""
    slow: list[str]
    searched: int


def labelled(sample: Case, names: list[str]) -> Sentence:
    return _sentence(label_of(sample, names), text_diff.spelt_out(text_of(sample.original)))


def reach_of(threat: Text, dataset: Dataset, samples: list[Case], user: User) -> Reach:
    """An edit that changes none of the samples, as a short word list may not, gets another text of its own."""
    quick = [threat.model_copy(update={"edits": (edit,)}) for edit in threat.edits if not edit.is_slow]
    examples, idle = [_edited(quick, sample) for sample in samples], []
    for alone in (each for each in quick if not any(each.extremes(sample.original) for sample in samples)):
        if other := _another(alone, dataset):
            studies.record_unblinding(user, [content_hash(other.original)])
            examples.append(_edited([alone], other))
        else:
            idle.append(alone.edits[0].describe())
    slow = [edit.describe() for edit in threat.edits if edit.is_slow]
    return Reach(examples, idle, slow, min(len(dataset), SEARCHED))


def _another(threat: Text, dataset: Dataset) -> Case | None:
    last = dataset.cases(list(range(len(dataset))[::-1][:SEARCHED]))
    return next((case for case in last if threat.extremes(case.original)), None)


def _edited(threats: list[Text], sample: Case) -> list[Sentence]:
    """Each threat has one edit."""
    original = text_of(sample.original)
    edited = [
        _sentence(titled(threat.edits[0].describe()), text_diff.compare(original, text_of(changed)).after)
        for threat in threats
        for _, changed in threat.extremes(sample.original)
    ]
    return [_sentence("Original", text_diff.spelt_out(original)), *edited]


def _sentence(caption: str, runs: list[Run]) -> Sentence:
    brief = text_diff.excerpt(text_diff.spelt_out(caption), 0, LENGTH)
    return Sentence(brief, text_diff.excerpt(runs, LEAD, LENGTH))
