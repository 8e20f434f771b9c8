from django import template

from evalsite.campaigns.showing import tabs
from evalsite.campaigns.showing.case_filters import Selection

register = template.Library()
register.simple_tag(tabs.tabs_of)


@register.simple_tag
def page_query(selection: Selection, number: int) -> str:
    return selection.query(page=number)
