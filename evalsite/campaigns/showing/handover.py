"""Which figure of a finished campaign to quote, in what words, and what to do before quoting it."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse

from evalsite.campaigns.figures import diagnoses
from evalsite.campaigns.figures.results import Results
from evalsite.campaigns.models import Awaits, Campaign, Status
from evalsite.campaigns.words import wording
from solver.intervals import clopper_pearson
from solver.protocol import Protocol
from solver.states import State
from solver.statistics.accuracy import RobustAccuracy
from solver.statistics.sampling import Range

WITH_READERS = Awaits.READERS, Awaits.ORIGINAL, Awaits.REGENERATION
CONFIDENCE = 0.95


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
    advice = [
        _how_to_read(results),
        *_what_it_counts(campaign.protocol),
        *_what_to_add(results, frozen),
        _beyond_these_cases(campaign.protocol, results),
    ]
    return Handover(_figure(results.accuracy), advice, list(_tasks(campaign, results)))


def _figure(accuracy: RobustAccuracy) -> str:
    return f"{wording.extent(accuracy)} of {wording.counted(accuracy.cases, 'case')}{wording.if_contested(accuracy)}"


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


def _what_it_counts(protocol: Protocol) -> Iterator[str]:
    """Either can make the figure higher than the words "robust accuracy" suggest."""
    if event := protocol.failure.describe():
        yield f"Say that an attack counts only if the system is {event}: other wrong answers are left out."
    if protocol.system.is_random:
        often = wording.share(protocol.failure.probability)
        yield f"Say that the system is random: a case holds unless it is shown to fail at least {often} of the time."


def _beyond_these_cases(protocol: Protocol, results: Results) -> str:
    """The true count lies between the floor and the ceiling, so its exact limits lie between theirs."""
    accuracy = results.accuracy
    if protocol.system.is_random or results.sampled:  # each has a confidence of its own already
        return "Other data may give another figure."
    low, _ = clopper_pearson(accuracy.floor, accuracy.cases, 1 - CONFIDENCE)
    _, high = clopper_pearson(accuracy.ceiling, accuracy.cases, 1 - CONFIDENCE)
    return (
        "If the cases are a fair sample, the figure for all data like them lies in the range "
        f"{wording.span(Range(low, high))}, with {wording.share(CONFIDENCE)} confidence."
    )


def _what_to_add(results: Results, frozen: Results | None) -> Iterator[str]:
    if frozen and wording.accuracy_range(frozen) != wording.accuracy_range(results):
        yield f"Say that it includes amendments: the frozen protocol alone gave {wording.extent(frozen.accuracy)}."
    if results.sampled:
        yield "Readers get only a sample, so add its interval. It speaks of this search alone."
    if results.accuracy.uncontested_ceiling < results.accuracy.ceiling:
        yield "Never give the higher figure alone: it counts contested cases as holding, though each has a failure."
    if results.expected:
        yield "Expected accuracy is an average over draws. Give it beside this figure, and not in its place."


def _tasks(campaign: Campaign, results: Results) -> Iterator[Task]:
    def link(page: str, **query: str) -> str:
        return reverse(f"campaigns:{page}", args=[campaign.pk], query=query)

    for state, what in {State.PENDING: "never finished", State.ERROR: "failed"}.items():
        if count := results.states[state]:
            reason = f"The work {what} on {wording.counted(count, 'case')}."
            yield Task(reason, "See which", link("cases", state=state.value))
    if campaign.status == Status.CANCELLED and not results.states[State.PENDING]:
        yield Task("The campaign was cancelled with work still to do.", "See what ran", link("searches"))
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
