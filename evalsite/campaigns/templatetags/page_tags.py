from typing import Any

from django import template

from evalsite.campaigns import access
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.showing import tabs
from evalsite.campaigns.showing.case_filters import Selection

register = template.Library()
register.simple_tag(tabs.tabs_of)


@register.simple_tag(takes_context=True)
def evaluates(context: Any, campaign: Campaign) -> bool:
    return access.is_evaluator(context["user"], campaign)


@register.simple_tag
def page_query(selection: Selection, number: int) -> str:
    return selection.query(page=number)
