from typing import Any

from django import template

from evalsite.campaigns.developing import comparison
from evalsite.campaigns.inputs import drafts, held_out
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.words.usage import is_worn, sentences
from solver.errors import InputError

register = template.Library()


@register.inclusion_tag("campaigns/developing/before_launch.html")
def before_launch(draft: Campaign) -> dict[str, Any]:
    """What has been tried, and how fresh the held-out cases are."""
    try:
        usage = held_out.usage_of(draft)
    except InputError as error:
        return {"campaign": draft, "problem": error}
    trials = comparison.trials_of(draft, drafts.protocol_of(draft))
    strongest = comparison.strongest(trials)
    adopted = next((trial for trial in trials if trial.is_adopted and trial.is_comparable), None)
    is_outdone = adopted and strongest and strongest.accuracy < adopted.accuracy
    return {
        "campaign": draft,
        "sentences": sentences(usage),
        "is_worn": is_worn(usage),
        "trials": trials,
        "adopted": adopted,
        "stronger": strongest if is_outdone else None,
    }
