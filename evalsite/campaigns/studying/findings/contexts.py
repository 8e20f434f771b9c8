"""What the two bodies need, for the site and for an exported report alike."""

from typing import Any

from adjudication.models import Study
from evalsite.campaigns import validity
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.studying.findings import presenting, protocol
from evalsite.campaigns.studying.findings.cautions import cautions_from
from evalsite.campaigns.studying.findings.conduct import conduct_of
from evalsite.campaigns.studying.findings.figures import figures_from
from evalsite.campaigns.studying.findings.loading import evidence_of

MIX_UPS = 5


def for_results(campaign: Campaign, study: Study) -> dict[str, Any]:
    """For `campaigns/findings/results_body.html`. It lists every disputed label unless `disputed` is replaced."""
    figures = figures_from(evidence_of(campaign, study))
    confusion = figures.agreement.confusion
    return {
        "campaign": campaign,
        "classes": study.classes,
        "figures": figures,
        "searching": campaign.status != Status.FINISHED,
        "answer": presenting.answer(figures),
        "ranges": presenting.ranges(figures),
        "cautions": cautions_from(
            conduct_of(campaign, study), campaign.protocol.validity, figures.accuracy.sampled
        ),
        "spread": presenting.spread(figures),
        "sensitivity": presenting.sensitivity(figures),
        "by_reader": presenting.by_reader(figures),
        "matrix": presenting.matrix(confusion, study.classes),
        "mix_ups": confusion.mix_ups(MIX_UPS),
        "disputed": figures.disputed_labels,
    }


def for_protocol(campaign: Campaign) -> dict[str, Any]:
    """For `campaigns/findings/protocol_body.html`."""
    return {
        "campaign": campaign,
        "spec": campaign.protocol.validity,
        "record": protocol.record_of(campaign, campaign.study) if campaign.study else None,
        "labels_elsewhere": validity.labels_elsewhere(campaign),
    }
