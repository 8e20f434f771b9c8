"""What the two bodies need, of a study's results and of the validity protocol."""

from typing import Any

from adjudication.models import Study
from evalsite.campaigns.figures import validity
from evalsite.campaigns.figures.remembering import study_figures
from evalsite.campaigns.figures.study import protocol
from evalsite.campaigns.figures.study.conduct import conduct_of
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.words import presenting
from evalsite.campaigns.words.cautions import cautions_from

MIX_UPS = 5


def for_results(campaign: Campaign, study: Study) -> dict[str, Any]:
    """For `campaigns/findings/results_body.html`. It lists every disputed label unless `disputed` is replaced."""
    figures = study_figures(campaign, study)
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
    study = campaign.study
    return {
        "campaign": campaign,
        "protocol": campaign.protocol,
        "classes": campaign.class_names,
        "spec": campaign.protocol.validity,
        "record": protocol.record_of(campaign, study) | {"conduct": conduct_of(campaign, study)}
        if study
        else None,
        "labels_elsewhere": validity.labels_elsewhere(campaign),
    }
