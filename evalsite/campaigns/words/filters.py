"""The template filters that the pages and the report share, so that both spell a figure alike."""

from django import template

from evalsite.campaigns.words import wording
from solver.statistics.sampling import Range


def library() -> template.Library:
    register = template.Library()
    register.filter(wording.counted)
    register.filter(wording.percent)
    register.filter(wording.share)
    register.filter(wording.state_name)
    register.filter(wording.time_taken)
    return register


def estimate(least: float, most: float) -> str:
    """A rate, which is a range while some of its sample is unjudged."""
    return wording.rate(least) if least == most else wording.span(Range(least, most))
