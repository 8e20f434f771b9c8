"""The whole system that the first step describes, ready to answer, whatever the state of the later steps."""

import json
from functools import lru_cache
from typing import Any

from evalsite.campaigns.inputs import attachments, drafts, library
from evalsite.campaigns.inputs.attachments import Attached
from evalsite.campaigns.inputs.documents import value_at, with_values
from evalsite.campaigns.models import DataFile, ModelFile
from evalsite.campaigns.setup import steps
from solver.evaluation.particulars import calibrate
from solver.fit import require_fit
from solver.protocol import Protocol, parse_protocol
from solver.system import System
from solver.system.assembly import assemble


def system_of(
    document: dict[str, Any], model_file: ModelFile, data_file: DataFile, attached: Attached
) -> System:
    """Raises InputError, with the place at fault."""
    protocol = protocol_of(document, model_file, data_file, attached)
    return _calibrated(json.dumps(protocol.document()), model_file, data_file)


def protocol_of(
    document: dict[str, Any], model_file: ModelFile, data_file: DataFile, attached: Attached
) -> Protocol:
    """The first step's, with a stand-in for the threat."""
    others = {"name": None, "data.production_outputs": None, "seed": document.get("seed")}
    return drafts.pinned_protocol(
        with_values(steps.first_step_of(document, data_file), others), model_file, data_file, attached
    )


def class_names(document: dict[str, Any], model_file: ModelFile, data_file: DataFile | None) -> list[str]:
    names: list[str] = value_at(document, "data.classes") or library.own_class_names(model_file, data_file)
    return names if len(names) == model_file.class_count else list(map(str, range(model_file.class_count)))


@lru_cache(maxsize=2)
def _calibrated(protocol_json: str, model_file: ModelFile, data_file: DataFile) -> System:
    """Kept, because a live picture asks again and again, and calibrating runs every development case."""
    protocol = parse_protocol(json.loads(protocol_json), is_stored=True)
    model, second_model = library.open_model(model_file), attachments.second_model(protocol)
    dataset = library.open_labelled(data_file, model_file, protocol.data.classes)
    indexes = require_fit(protocol, assemble(protocol.system, model, second_model), dataset)
    return calibrate(protocol, model, second_model, dataset, indexes).system(protocol, model, second_model)
