from typing import Any

from django import template

from evalsite.campaigns.words.glossary import TERMS

register = template.Library()


@register.inclusion_tag("campaigns/words.html")
def words(*groups: str | None) -> dict[str, Any]:
    """Each group names terms of the glossary, with spaces between them. It may be empty."""
    return {"terms": [TERMS[name] for group in groups for name in (group or "").split()]}
