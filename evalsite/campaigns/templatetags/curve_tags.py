from typing import Any

from django import template

from evalsite.campaigns import access
from evalsite.campaigns.curves import requesting
from evalsite.campaigns.figures.progress import seems_unattended
from evalsite.campaigns.models import UNFINISHED, Campaign, JobKind
from solver.sweeps.radii import usual_radii, write_radii
from solver.threats.ball import Ball

register = template.Library()


@register.inclusion_tag("campaigns/curves/sweep_panel.html", takes_context=True)
def sweep_panel(context: template.RequestContext, campaign: Campaign) -> dict[str, Any]:
    """The sweeps so far, and for an evaluator the form that starts another."""
    threat, request = campaign.protocol.threat, context.request
    if not isinstance(threat, Ball):
        return {}
    jobs = campaign.jobs.filter(kind=JobKind.SWEEP, status__in=UNFINISHED)
    return {
        "campaign": campaign,
        "sweeps": [(requesting.describe(each.request), each) for each in requesting.progress_of(campaign)],
        "under_way": campaign.is_working and jobs.exists(),
        "stamp": requesting.stamp_of(campaign),
        "unattended": seems_unattended(campaign),
        "is_evaluator": access.is_evaluator(access.user_of(request), campaign),
        "obstacle": requesting.obstacle(campaign),
        "radii": write_radii(usual_radii(threat)),
        "time_limit": requesting.usual_time_limit(campaign),
        "next": request.path,
    }
