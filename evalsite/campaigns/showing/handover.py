"""Which figure of a finished campaign to quote, in what words, and what to do before quoting it."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse

from evalsite.campaigns.figures import diagnoses
from evalsite.campaigns.figures.results import Results
from evalsite.campaigns.models import Awaits, Campaign
from evalsite.campaigns.words import wording
from solver.states import State

WITH_READERS = Awaits.READERS, Awaits.ORIGINAL, Awaits.REGENERATION


@dataclass(frozen=True)
class Task:
    reason: str
    action: str
    url: str


@dataclass(frozen=True)
class Handover:
    figure: str | None
    """None while the evidence contradicts itself."""
    advice: list[str]
    tasks: list[Task]
    """Each could still move the figure."""


def handover_of(campaign: Campaign, results: Results, frozen: Results | None, alarms: int) -> Handover | None:
    """None while the work goes on, and for a trial."""
    if campaign.is_working or campaign.trial_of_id:
        return None
    if alarms or results.states[State.CONFLICT]:
        return Handover(None, [], [])
    advice = [_how_to_read(results), *_what_to_add(results, frozen)]
    return Handover(wording.extent(results.accuracy), advice, list(_tasks(campaign, results)))


def _how_to_read(results: Results) -> str:
    accuracy = results.accuracy
    if accuracy.floor == accuracy.ceiling:
        return "The floor and the ceiling meet, so one figure is enough."
    if accuracy.floor:
        return "Give both ends. Only the lower one is proved, and a stronger search may bring the upper one down."
    if not results.states[State.BROKEN]:
        return (
            "Keep the words “at most”. Nothing is proved: it says only that no failure is known to be valid."
        )
    return "Keep the words “at most”. Nothing is proved, and a stronger search may bring the figure down."


def _what_to_add(results: Results, frozen: Results | None) -> Iterator[str]:
    if frozen and wording.accuracy_range(frozen) != wording.accuracy_range(results):
        yield f"Say that it includes amendments: the frozen protocol alone gave {wording.extent(frozen.accuracy)}."
    if results.sampled:
        yield "Readers get only a sample, so add its interval. It speaks of this search alone."
    elif results.accuracy.uncontested_ceiling < results.accuracy.ceiling:
        yield "The ceiling counts contested cases as holding, so add the lower figure that leaves them out."
    if results.expected:
        yield "Expected accuracy is an average over draws. Give it beside this figure, and not in its place."


def _tasks(campaign: Campaign, results: Results) -> Iterator[Task]:
    def link(page: str, **query: str) -> str:
        return reverse(f"campaigns:{page}", args=[campaign.pk], query=query)

    for state, what in {State.PENDING: "never finished", State.ERROR: "failed"}.items():
        if count := results.states[state]:
            reason = f"The work {what} on {wording.counted(count, 'case')}."
            yield Task(reason, "See which", link("cases", state=state.value))
    if diagnoses.unanswered(campaign):
        reason = "The diagnostics leave doubt that the attack worked, so the ceiling may be too high."
        yield Task(reason, "See the diagnostics", link("diagnostics"))
    if _awaits_judging(results):
        yield Task("Judging could still break contested cases.", "Finish the study", link("study"))


def _awaits_judging(results: Results) -> bool:
    study = results.study
    if study is None or study.locked or not results.states[State.CONTESTED]:
        return False
    return bool(study.disputed) or any(results.awaiting[each] for each in WITH_READERS)
