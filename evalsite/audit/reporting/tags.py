"""The filters of every template that an exported report uses. Django's own would need a configured site."""

from datetime import UTC, datetime
from typing import Any

from django.template import Context
from django.utils.safestring import SafeString

from evalsite.campaigns.words import filters, presenting, wording
from solver.statistics.sampling import Range

register = filters.library()
register.filter(presenting.choice_name)
register.filter(wording.name_among)
register.filter(wording.validity_rule)


@register.simple_tag(takes_context=True)
def cases(context: Context, count: int, **chosen: Any) -> SafeString:
    """A count that leads to its cases. They are chosen by the gallery's filters."""
    link: SafeString = context["links"].to(count, **chosen)
    return link


@register.filter
def grouped(count: int) -> str:
    return f"{count:,}"


@register.filter
def digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:,.4g}"


@register.filter
def fixed(value: float) -> str:
    return f"{value:.3f}"


@register.filter
def span(ends: tuple[float, float] | dict[str, float]) -> str:
    return wording.span(Range(ends["low"], ends["high"]) if isinstance(ends, dict) else Range(*ends))


@register.filter
def moment(written: str) -> str:
    return f"{datetime.fromisoformat(written).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


@register.filter
def estimate(rate: dict[str, float]) -> str:
    return filters.estimate(rate["least"], rate["most"])
