from django import template

from evalsite.campaigns import wording
from evalsite.campaigns.studying.findings import presenting
from solver.statistics.sampling import Range

register = template.Library()
register.filter(presenting.choice_name)


@register.filter
def span(ends: tuple[float, float]) -> str:
    return wording.span(Range(*ends))
