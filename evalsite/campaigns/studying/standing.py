"""Where a study stands, and what would move it on."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse

from adjudication import staffing
from adjudication.models import Study
from adjudication.studies import StudyProgress
from evalsite.campaigns.figures.results import results_of
from evalsite.campaigns.models import Awaits, Campaign, Role
from evalsite.campaigns.words.wording import counted


@dataclass(frozen=True)
class Tally:
    count: int
    title: str


@dataclass(frozen=True)
class NextStep:
    text: str
    action: str = ""
    url: str = ""
    is_blocking: bool = False


@dataclass(frozen=True)
class Standing:
    campaign: Campaign
    study: Study
    progress: StudyProgress
    awaiting: dict[str, int]

    @property
    def items(self) -> int:
        return self.progress.items

    @property
    def settled(self) -> int:
        """A disputed item is not, while an adjudicator may yet resolve it."""
        return self.progress.settled - self.progress.disputed

    @property
    def open(self) -> int:
        return self.progress.items - self.progress.settled

    @property
    def is_complete(self) -> bool:
        return self.settled == self.items and not self.campaign.is_working

    @property
    def headline(self) -> str:
        count = f"{self.settled:,} of {counted(self.items, 'item')} settled"
        if self.progress.locked:
            return f"The study is locked, with {count}. Any change now is an amendment."
        if not self.items:
            return "Nothing to judge yet." if self.campaign.is_working else "Nothing needs judging."
        if self.is_complete:
            return f"Reading is complete: {count}. Lock the study to end it."
        return f"{count}. More may follow: originals are read after their failures."

    @property
    def tallies(self) -> list[Tally]:
        progress, undrawn = self.progress, self.awaiting[Awaits.DRAW] + self.awaiting[Awaits.UNDRAWN]
        unsettled = [
            Tally(self.open - progress.starved, "Open to readers"),
            Tally(progress.starved, "Short of readers"),
        ]
        return [
            Tally(self.settled, "Settled"),
            *([Tally(self.open, "Left unsettled")] if progress.locked else unsettled),
            Tally(progress.disputed, "Disputed"),
            *([Tally(undrawn, "Cases not drawn")] if undrawn else []),
        ]

    @property
    def next_steps(self) -> list[NextStep]:
        return [] if self.progress.locked else [*self._staffing(), *self._absence(), *self._cases()]

    def _staffing(self) -> Iterator[NextStep]:
        progress = self.progress
        if not progress.enrolled and (self.open or self.campaign.is_working):
            yield self._add(Role.READER, "Nobody can read, so contested cases stay contested.")
        elif progress.starved:
            facts = f"The present readers cannot settle {counted(progress.starved, 'item')}"
            reason = (
                f"each needs {counted(self.study.reads, 'reader')}, and nobody may read the same case twice"
            )
            yield self._add(Role.READER, f"{facts}: {reason}.")
        if progress.disputed:
            yield self._disputes()

    def _disputes(self) -> NextStep:
        facts = f"Readers disagreed on {counted(self.progress.disputed, 'item')}"
        if not self.progress.adjudicators:
            return self._add(Role.ADJUDICATOR, f"{facts}, and there is no adjudicator to resolve that.")
        if not staffing.can_adjudicate(self.study):
            reason = "every adjudicator has skipped, or has seen another version of the case"
            return self._add(Role.ADJUDICATOR, f"{facts}, and {reason}.")
        return NextStep(f"Waiting for an adjudicator: {counted(self.progress.disputed, 'disputed item')}.")

    def _absence(self) -> Iterator[NextStep]:
        if absent := ", ".join(each.pseudonym for each in staffing.holding_up(self.study)):
            text = (
                "Someone who has seen the answers is waiting, because items are kept for those who have not. "
                f"Not reading now: {absent}. Remove anyone who will not take part. "
                "The reads that replace theirs are then marked as not blind."
            )
            url = reverse("campaigns:people", args=[self.campaign.pk])
            yield NextStep(text, "People and roles", url, is_blocking=True)

    def _cases(self) -> Iterator[NextStep]:
        if self.campaign.is_working and (size := self.campaign.protocol.validity.judged_cases):
            yield NextStep(
                f"Once the searches end, the seed draws {counted(size, 'contested case')} for readers."
            )
        elif self.campaign.is_working:
            yield NextStep("The searches have not ended. Failures go to readers as they are found.")
        if waiting := self.awaiting[Awaits.REGENERATION]:
            text = f"In {counted(waiting, 'case')}, every saved failure is judged, but the search counted others."
            yield NextStep(text, "Save more failures", self.campaign.get_absolute_url())
        if misread := self.awaiting[Awaits.MISREAD]:
            yield NextStep(
                f"Left contested because readers misread the original too: {counted(misread, 'case')}."
            )

    def _add(self, role: Role, text: str) -> NextStep:
        url = reverse("campaigns:people", args=[self.campaign.pk], query={"role": role.value})
        return NextStep(
            text, "Add readers" if role is Role.READER else "Add an adjudicator", url, is_blocking=True
        )


def standing_of(campaign: Campaign) -> Standing:
    results = results_of(campaign)
    assert campaign.study and results.study, "only a campaign with a study has a standing"
    return Standing(campaign, campaign.study, results.study, results.awaiting)
