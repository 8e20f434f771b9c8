"""The live picture of the first step: the system in the form, saved or not, at work on a few examples."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from evalsite.campaigns import access
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import DataFile, ModelFile
from evalsite.campaigns.setup import deployed, holding, pictures, steps, tracing, uploads
from evalsite.campaigns.setup.fields import value_at, with_values
from solver.errors import InputError
from solver.system import System

SAMPLES = 2
TEMPLATE = "campaigns/setup/pipeline.html"


@require_POST
def pipeline(request: HttpRequest) -> HttpResponse:
    files = uploads.selected(request)
    if not (files.model_file and files.data_file):
        return render(request, TEMPLATE)
    if files.model_file.is_text or files.data_file.is_text:
        return render(request, TEMPLATE, {"is_text": True})
    document = with_values({"seed": _number(request, "seed")}, steps.read_first_step(request.POST))
    context = _traces(
        document, files.model_file, files.data_file, _number(request, "draw"), access.user_of(request)
    )
    return render(request, TEMPLATE, context)


def _traces(
    document: dict[str, Any], model_file: ModelFile, data_file: DataFile, draw: int, user: User
) -> dict[str, Any]:
    system, problem = _as_far_as_it_runs(document, model_file, data_file, user)
    names = deployed.class_names(document, model_file, data_file)
    samples = pictures.reveal_samples(library.open_data(data_file), SAMPLES, user)
    try:
        traces = [tracing.trace(system, sample, draw, names, answers=not problem) for sample in samples]
    except InputError as error:
        return {"problem": str(error)}
    return {
        "traces": traces,
        "problem": problem,
        "system": system,
        "rule": system.guard and system.guard.detector.describe_limit(system.guard.limit),
        "is_stretched": any(view.is_stretched for trace in traces for view in trace.views),
        "next_draw": draw + 1,
    }


def _as_far_as_it_runs(
    document: dict[str, Any], model_file: ModelFile, data_file: DataFile, user: User
) -> tuple[System, str]:
    """The whole system, or else the stages that work and the reason why there is no answer."""
    stages, problem = tracing.sound_stages(value_at(document, "system.stages"), tuple(data_file.shape))
    try:
        if not problem:
            return deployed.system_of(
                document, model_file, data_file, holding.attached_in(document, user)
            ), ""
    except InputError as error:
        problem = str(error)
    return System(library.open_model(model_file), stages), problem


def _number(request: HttpRequest, name: str) -> int:
    text = request.POST.get(name, "")[:19]
    return int(text) if text.isdecimal() else 0
