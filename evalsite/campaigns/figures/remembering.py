"""What a web process remembers of a report until the next evidence arrives. A bundle takes nothing from here."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import Generic, TypeVar

from adjudication.models import Study
from evalsite.campaigns.deriving.study.figures import Figures, figures_from
from evalsite.campaigns.figures.study.loading import evidence_of
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.models import Campaign

Value = TypeVar("Value")
MOST_PARTS = 48


@dataclass
class Memory(Generic[Value]):
    """The latest value of one part of one campaign's report."""

    held: tuple[Hashable, Value] | None = None
    lock: Lock = field(default_factory=Lock)

    def has(self, stamp: Hashable) -> bool:
        return self.held is not None and self.held[0] == stamp

    def get(self, stamp: Hashable, work_out: Callable[[], Value]) -> Value:
        """Requests that arrive together wait for the first one's answer."""
        with self.lock:
            if self.held is None or self.held[0] != stamp:
                self.held = stamp, work_out()
            return self.held[1]


def memory(campaign: Campaign, part: str) -> Memory:
    return _memory((campaign.pk, campaign.launched, part))


def study_stamp(campaign: Campaign, version: str) -> Hashable:
    """People join, train and are excluded, and a study is locked, with no new evidence."""
    study = campaign.study
    if study is None:
        return version
    people = study.enrolments.values_list("pk", "adjudicator", "qualified", "excluded")
    return version, study.events.count(), tuple(people)


def study_figures(campaign: Campaign, study: Study) -> Figures:
    stamp = study_stamp(campaign, version_of(campaign))
    found: Figures = memory(campaign, "study").get(stamp, lambda: figures_from(evidence_of(campaign, study)))
    return found


@lru_cache(maxsize=MOST_PARTS)
def _memory(key: Hashable) -> Memory:
    return Memory()
