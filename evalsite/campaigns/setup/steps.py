"""Which parts of a protocol each step of the set-up edits, and what stops a step from being finished."""

from enum import StrEnum
from typing import Any

from django.http import QueryDict
from pydantic import ValidationError

from evalsite.campaigns.inputs import attachments, library
from evalsite.campaigns.inputs.attachments import Attached
from evalsite.campaigns.inputs.deliveries import READING_PLACES
from evalsite.campaigns.models import Campaign, DataFile, ModelFile
from evalsite.campaigns.setup import oracles, tailoring
from evalsite.campaigns.setup.fields import Entry, entries_of, is_within, value_at, with_values
from solver.attacks.planning import require_access
from solver.errors import InputError
from solver.fit import require_fit
from solver.mistakes import all_mistakes
from solver.protocol import DataSpec, Protocol
from solver.records import attached_files
from solver.system import STAGES, SystemSpec
from solver.system.assembly import assemble
from solver.validity.spec import ValiditySpec

FILE_PLACES = (
    "system.model",
    "system.model_sha256",
    "data.inputs",
    "data.inputs_sha256",
    "data.labels",
    "data.labels_sha256",
    *READING_PLACES,
)
FIRST_STEP_PLACES = ("name", "system", "data.classes", "data.production_outputs", *FILE_PLACES)
STAGES_PLACE = "system.stages"
DEVELOPMENT = "data.development"
"""Edited in the second step, and also beside a rejection rule, which may be calibrated on them."""
# A protocol cannot be validated without files and a threat. These take their place while other parts are checked.
ANY_FILES = {"system.model": "model", "data.inputs": "inputs"}
ANY_THREAT = {"threat": {"family": "linf", "epsilon": 0}}
ANY_TEXT_THREAT = {"threat": {"family": "text"}}


class Step(StrEnum):
    """Each value is the name of the step's route."""

    SYSTEM = "campaigns:setup-system"
    CHOOSE = "campaigns:setup-choose"
    """The short way, which stands for all the steps after it."""
    THREAT = "campaigns:setup-threat"
    STUDY = "campaigns:setup-study"
    REVIEW = "campaigns:setup-review"


def step_of(place: str) -> Step:
    if any(is_within(place, outer) for outer in FIRST_STEP_PLACES):
        return Step.SYSTEM
    is_design = place.startswith("validity.") and not any(is_within(place, outer) for outer in oracles.PLACES)
    return Step.STUDY if is_design else Step.THREAT


def steps_of(draft: Campaign | None, reached: Step) -> list[Step]:
    """A study is designed only where people judge, or where an imported design has a mistake to put right."""
    has_study = reached is Step.STUDY or (draft is not None and oracles.asks_people(draft.draft))
    return [Step.SYSTEM, Step.THREAT, *[Step.STUDY] * has_study, Step.REVIEW]


def entries(step: Step) -> list[Entry]:
    """The generated fields of a step. Between them, the steps hold every key but the files and the format."""
    every = [*entries_of(SystemSpec, "system."), *entries_of(DataSpec, "data."), *entries_of(Protocol)]
    every += entries_of(ValiditySpec, "validity.")
    left_out = ("format", "file_hashes", "system", "data", *FILE_PLACES, *oracles.PLACES)
    return [entry for entry in every if entry.place not in left_out and step_of(entry.place) is step]


def development_entry() -> Entry:
    return next(entry for entry in entries(Step.THREAT) if entry.place == DEVELOPMENT)


def read_first_step(posted: QueryDict) -> dict[str, Any]:
    values = {entry.place: entry.read(posted) for entry in entries(Step.SYSTEM)}
    if f"{STAGES_PLACE}:add" in posted:
        values[STAGES_PLACE] = _with_last_in_place(values[STAGES_PLACE])
    if not tailoring.is_random(with_values({}, values)):
        values["system.aggregate"] = None
    if DEVELOPMENT in posted:
        values[DEVELOPMENT] = development_entry().read(posted)
    return values


def _with_last_in_place(stages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A stage that needs values on 0..1 would be refused after a normalisation, so it is added before it."""
    kinds = [stage["kind"] for stage in stages]
    if "normalize" not in kinds or not STAGES[kinds[-1]].needs_unit_range:
        return stages
    position = kinds.index("normalize")
    return [*stages[:position], stages[-1], *stages[position:-1]]


def first_step_of(document: dict[str, Any], data_file: DataFile | None) -> dict[str, Any]:
    """A document that has only the first step's mistakes."""
    places = [entry.place for entry in entries(Step.SYSTEM)]
    places += [DEVELOPMENT] if value_at(document, "system.reject") else []
    threat = ANY_TEXT_THREAT if data_file and data_file.is_text else ANY_THREAT
    return with_values(threat, {place: value_at(document, place) for place in places})


def named_files(document: dict[str, Any]) -> dict[str, str]:
    """By place, the files to be attached. A document with a mistake in it names none."""
    try:
        return attached_files(Protocol.model_validate(with_values(ANY_THREAT | document, ANY_FILES)))
    except ValidationError:
        return {}


def system_problems(
    document: dict[str, Any], model_file: ModelFile | None, data_file: DataFile | None, attached: Attached
) -> list[InputError]:
    """What is wrong with the first step's values, and with as many of its files as there are."""
    return problems(first_step_of(document, data_file), model_file, data_file, attached)


def problems(
    document: dict[str, Any], model_file: ModelFile | None, data_file: DataFile | None, attached: Attached
) -> list[InputError]:
    try:
        protocol = attachments.pin(Protocol.model_validate(with_values(document, ANY_FILES)), attached)
        require_access(protocol.search.attacks or (), protocol.threat.access)
        protocol.threat.opened(attachments.read_within(protocol, "threat"))
        second_model = attachments.second_model(protocol)
        if model_file and data_file:
            system = assemble(protocol.system, library.open_model(model_file), second_model)
            require_fit(protocol, system, library.open_labelled(data_file, model_file, protocol.data.classes))
    except ValidationError as error:
        return all_mistakes(error)
    except InputError as error:
        return [error]
    return []


def first_unfinished(draft: Campaign) -> Step:
    files = draft.model_file, draft.data_file, attachments.of(draft)
    if not (draft.model_file and draft.data_file) or system_problems(draft.draft, *files):
        return Step.SYSTEM
    faulty = {step_of(problem.place) for problem in problems(draft.draft, *files)}
    if faulty - {Step.STUDY}:
        return Step.THREAT
    return Step.STUDY if faulty else Step.REVIEW
