from typing import Any

from django import template

from evalsite.campaigns import access
from evalsite.campaigns.models import Campaign

register = template.Library()


@register.simple_tag(takes_context=True)
def may_keep(context: Any, campaign: Campaign) -> bool:
    """Whether the user may archive it, bring it back and delete it."""
    return access.kept_by(context["user"]).filter(pk=campaign.pk).exists()
