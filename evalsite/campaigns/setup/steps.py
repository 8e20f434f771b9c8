"""Which parts of a protocol each step of the set-up edits, and what stops a step from being finished."""

from enum import StrEnum
from typing import Any

from pydantic import ValidationError

from evalsite.campaigns import library
from evalsite.campaigns.models import Campaign, DataFile, ModelFile
from evalsite.campaigns.setup.fields import Entry, entries_of, is_within, value_at, with_values
from solver.errors import InputError
from solver.fit import require_fit
from solver.mistakes import all_mistakes
from solver.protocol import DataSpec, Protocol
from solver.system import System, SystemSpec

FILE_PLACES = (
    "system.model",
    "system.model_sha256",
    "data.inputs",
    "data.inputs_sha256",
    "data.labels",
    "data.labels_sha256",
)
FIRST_STEP_PLACES = ("name", "system", "data.classes", *FILE_PLACES)
# A protocol cannot be validated without files and a threat. These take their place while other parts are checked.
ANY_FILES = {"system.model": "model", "data.inputs": "inputs"}
ANY_THREAT = {"threat": {"family": "linf", "epsilon": 0}}


class Step(StrEnum):
    """Each value is the name of the step's route."""

    SYSTEM = "campaigns:setup-system"
    THREAT = "campaigns:setup-threat"
    REVIEW = "campaigns:setup-review"


def step_of(place: str) -> Step:
    return Step.SYSTEM if any(is_within(place, outer) for outer in FIRST_STEP_PLACES) else Step.THREAT


def entries(step: Step) -> list[Entry]:
    """The generated fields of a step. Between them, the steps hold every key but the files and the format."""
    every = [*entries_of(SystemSpec, "system."), *entries_of(DataSpec, "data."), *entries_of(Protocol)]
    left_out = ("format", "system", "data", *FILE_PLACES)
    return [entry for entry in every if entry.place not in left_out and step_of(entry.place) is step]


def system_problems(
    document: dict[str, Any], model_file: ModelFile | None, data_file: DataFile | None
) -> list[InputError]:
    """What is wrong with the first step's values, and with as many of its files as there are."""
    values = {entry.place: value_at(document, entry.place) for entry in entries(Step.SYSTEM)}
    return problems(with_values(ANY_THREAT, values), model_file, data_file)


def problems(
    document: dict[str, Any], model_file: ModelFile | None, data_file: DataFile | None
) -> list[InputError]:
    try:
        protocol = Protocol.model_validate(with_values(document, ANY_FILES))
        if model_file and data_file:
            system = System(library.open_model(model_file), protocol.system.stages)
            require_fit(protocol, system, library.open_data(data_file))
    except ValidationError as error:
        return all_mistakes(error)
    except InputError as error:
        return [error]
    return []


def first_unfinished(draft: Campaign) -> Step:
    files = draft.model_file, draft.data_file
    if not all(files) or system_problems(draft.draft, *files):
        return Step.SYSTEM
    return Step.THREAT if problems(draft.draft, *files) else Step.REVIEW
