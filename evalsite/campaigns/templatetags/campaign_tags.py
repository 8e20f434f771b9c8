from typing import Any

from django.contrib.auth.models import User

from adjudication.studies import StudyProgress
from evalsite.campaigns.figures.results import Results
from evalsite.campaigns.models import Attempt
from evalsite.campaigns.showing import charts, texts
from evalsite.campaigns.words import filters, wording
from solver.states import MEANINGS, State

register = filters.library()
register.filter("excerpt", texts.excerpt_of)
register.filter(wording.accuracy_range)
register.filter(wording.advantage_sentence)
register.filter(wording.class_name)
register.filter(wording.expected_sentence)
register.filter(wording.time_left)


@register.filter
def meaning(state: str) -> str:
    return MEANINGS[State(state)]


@register.filter
def reader_name(user: User) -> str:
    """An outside reader's username means nothing."""
    return user.outsider.name if hasattr(user, "outsider") else user.username


@register.filter
def resolved(progress: StudyProgress) -> int:
    """As the study's own page counts: a disputed item is not settled while an adjudicator may yet resolve it."""
    return progress.settled - progress.disputed


@register.filter
def at(values: list[float], index: int) -> float:
    return values[index]


@register.filter
def surrogates_used(attempt: Attempt) -> str:
    return "; ".join(
        f"{used['surrogate']} for {used['stage']}" for used in attempt.details.get("surrogates", [])
    )


@register.filter
def significant(value: float) -> str:
    return f"{value:.4g}"


@register.filter
def precise(value: float) -> str:
    """Enough digits to tell a closest distance from its proved bound."""
    return f"{value:.7g}"


@register.inclusion_tag("campaigns/state_bar.html")
def state_bar(results: Results) -> dict[str, Any]:
    return {"segments": charts.state_segments(results)}


@register.inclusion_tag("campaigns/state_chart.html")
def state_chart(results: Results, url: str) -> dict[str, Any]:
    accuracy, segments = results.accuracy, charts.state_segments(results)
    floor, ceiling = wording.floor_and_ceiling(accuracy)
    return {
        "results": results,
        "url": url,
        "segments": segments,
        "legend": {segment.state: results.states[segment.state] for segment in segments}.items(),
        "floor_at": charts.position(results, accuracy.floor),
        "ceiling_at": charts.position(results, accuracy.ceiling),
        "floor": floor,
        "ceiling": ceiling,
    }
