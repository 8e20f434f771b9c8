"""What was made of the model and the data. It is fetched after its page, because it runs the model."""

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from evalsite.campaigns import access
from evalsite.campaigns.inputs import attachments, library
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import deployed, facts, pictures, sentences, steps, uploads
from evalsite.campaigns.setup.clean_run import doubt_about, run_clean
from evalsite.campaigns.setup.confusion import confusion_matrix
from evalsite.campaigns.setup.fields import value_at
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from evalsite.campaigns.words import wording
from solver.errors import InputError

SAMPLES, SAMPLE_TEXTS = 10, 4
TEMPLATE = "campaigns/setup/understood.html"


@require_GET
@frame.draft_view
def understood(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if steps.first_unfinished(draft) is Step.SYSTEM:
        return frame.go_to(request, Step.SYSTEM, draft)
    assert draft.model_file and draft.data_file, "the first step is finished"
    try:
        dataset = library.open_labelled(
            draft.data_file, draft.model_file, value_at(draft.draft, "data.classes")
        )
        first_step = draft.draft, draft.model_file, draft.data_file, attachments.of(draft)
        system = deployed.system_of(*first_step)
        run = run_clean(system, dataset)
        doubt = doubt_about(deployed.protocol_of(*first_step), system, dataset)
        about_model = facts.about_model(draft.model_file.name, system, dataset)
    except InputError as error:
        return render(request, TEMPLATE, {"problem": error.message})
    names = deployed.class_names(draft.draft, draft.model_file, draft.data_file)
    samples = pictures.reveal_samples(
        dataset, SAMPLE_TEXTS if dataset.is_text else SAMPLES, access.user_of(request)
    )
    labelled = sentences.labelled if dataset.is_text else pictures.labelled
    context = {
        "campaign": draft,
        "run": run,
        "doubt": doubt,
        "names": names,
        "facts": [*facts.about_data(draft.data_file, dataset), *about_model],
        "classes": facts.classes_of(library.open_data(draft.data_file), dataset, names),
        "notes": list(map(uploads.in_the_forms_words, draft.data_file.notes)),
        "class_total": len(np.unique(dataset.labels)),
        "has_named_labels": dataset.class_names is not None,
        "system": system,
        "rejection_rate": wording.percent(run.rejected, run.count),
        "accuracy": wording.percent(run.correct, run.count),
        "matrix": confusion_matrix(run, names),
        "samples": [labelled(sample, names) for sample in samples],
    }
    return render(request, TEMPLATE, context)


@require_GET
@frame.draft_view
def abilities(request: HttpRequest, draft: Campaign) -> HttpResponse:
    """Apart from the rest, because translating a large model takes a while."""
    if steps.first_unfinished(draft) is Step.SYSTEM:
        return frame.go_to(request, Step.SYSTEM, draft)
    assert draft.model_file and draft.data_file, "the first step is finished"
    try:
        system = deployed.system_of(draft.draft, draft.model_file, draft.data_file, attachments.of(draft))
    except InputError as error:
        return render(request, TEMPLATE, {"problem": error.message})
    found = facts.abilities(system, tuple(draft.data_file.shape))
    return render(request, "campaigns/setup/facts.html", {"facts": found})
