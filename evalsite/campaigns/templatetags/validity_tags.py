from dataclasses import dataclass
from typing import Any

from django import template

from evalsite.campaigns.deriving.funnel import Funnel
from evalsite.campaigns.deriving.outcomes import Counted, OutcomeCounts
from evalsite.campaigns.figures import validity
from evalsite.campaigns.showing.charts import FUNNEL_STEPS
from evalsite.campaigns.words import filters, wording
from solver.outcomes import TITLES, InputOutcome
from solver.statistics.funnel import Rate
from solver.statistics.sampling import Range

SHOWN_ONLY_IF_ANY = {
    InputOutcome.KEPT_REJECTED,
    InputOutcome.KEPT_WRONG,
    InputOutcome.CHANGED_REJECTED,
    InputOutcome.UNJUDGED,
}
THINNEST_BAR = 0.6
"""In percent, so that a few among many thousands can still be seen."""

register = template.Library()
register.filter(validity.coverage)
register.filter(validity.rule_in_words)
register.filter("funnel_headline", validity.headline)


@dataclass(frozen=True)
class Bar:
    count: int
    width: str


@dataclass(frozen=True)
class StepRow:
    name: str
    title: str
    meaning: str
    bars: list[Bar]
    """For the candidates, and for their cases."""


@dataclass(frozen=True)
class OutcomeRow:
    outcome: InputOutcome
    originals: int
    feasible: Counted
    outside: Counted


@register.filter
def outcome_title(outcome: InputOutcome) -> str:
    return TITLES[outcome]


@register.filter
def estimate(rate: Rate) -> str:
    return filters.estimate(rate.least, rate.most)


@register.filter
def interval(rate: Rate) -> str:
    return wording.span(Range(rate.low, rate.high))


@register.inclusion_tag("campaigns/validity/funnel.html")
def funnel_chart(funnel: Funnel) -> dict[str, Any]:
    units = funnel.candidates, funnel.cases
    rows = [
        StepRow(name, *words, [_bar(getattr(steps, name), steps.generated) for steps in units])
        for name, words in FUNNEL_STEPS.items()
        if name != "assumed" or funnel.candidates.assumed
    ]
    return {"rows": rows}


@register.inclusion_tag("campaigns/validity/outcomes.html")
def outcome_table(counts: OutcomeCounts) -> dict[str, Any]:
    rows = [
        OutcomeRow(each, counts.originals[each], counts.feasible[each], counts.outside_threat[each])
        for each in InputOutcome
    ]
    shown = [
        row
        for row in rows
        if row.outcome not in SHOWN_ONLY_IF_ANY or row.originals or row.feasible.cases or row.outside.cases
    ]
    return {"rows": shown, "outside": sum(row.outside.candidates for row in rows)}


def _bar(count: int, whole: int) -> Bar:
    return Bar(count, f"{max(100 * count / whole, THINNEST_BAR):.2f}" if count else "0")
