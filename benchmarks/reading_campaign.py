"""Campaigns with any number of contested cases, for `benchmarks.reading` and `benchmarks.readers`."""

import copy
import io
from typing import Any, TypeVar

import numpy as np
from django.db import transaction
from django.db.models import Model
from onnx import TensorProto, helper, numpy_helper

from adjudication import seats
from adjudication.models import Purpose, random_position
from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import depositing, drafts, library
from evalsite.campaigns.models import Campaign, Case
from evalsite.workers import identity, runner
from solver.encoding import content_hash

SIDE, MIDDLE = 28, 14
CONTROLS = 0.1
SPARES = 1000

Row = TypeVar("Row", bound=Model)


def contested_campaign(cases: int) -> Campaign:
    """Every image is a bar across, which a quarter turn makes the model call a bar down."""
    document = {
        "name": f"Reading {cases}",
        "data": {"classes": ["across", "down"], "cases": "0:1"},
        "threat": {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90], "grid": 4}]},
        "validity": {"sampled_cases": 0, "controls": CONTROLS},
    }
    model, data = (
        depositing.add_model("bars.onnx", _model(), None),
        depositing.add_data("bars.npz", _data(cases), "", None, None),
    )
    campaign = lifecycle.launch(drafts.create_draft(document, model, data, None), None)
    runner.drain(identity.worker_name())
    campaign.refresh_from_db()
    originals = library.open_data(data).cases(list(range(cases)))
    _multiply(campaign, [content_hash(each.original) for each in originals])
    return campaign


def launched(cases: int) -> Campaign:
    """The same images, for workers to search with the default methods. Every case turns out contested."""
    document = {
        "name": f"Readers {cases}",
        "data": {"classes": ["across", "down"], "cases": f"0:{cases}"},
        "threat": {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90]}]},
    }
    model = depositing.add_model("bars.onnx", _model(), None)
    data = depositing.add_data("bars.npz", _data(cases + SPARES), "", None, None)
    return lifecycle.launch(drafts.create_draft(document, model, data, None), None)


def _model() -> bytes:
    weights = np.zeros((2, SIDE, SIDE), np.float32)
    weights[0, MIDDLE - 1 : MIDDLE + 1] = weights[1, :, MIDDLE - 1 : MIDDLE + 1] = 1
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("MatMul", ["flat", "weights"], ["y"]),
        ],
        "bars",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 1, SIDE, SIDE])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["batch", 2])],
        [numpy_helper.from_array(weights.reshape(2, -1).T, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return bytes(model.SerializeToString())


def _data(count: int) -> bytes:
    images = np.random.default_rng(count).integers(0, 8, (count, 1, SIDE, SIDE), dtype=np.uint8)
    images[:, 0, MIDDLE] = 255
    file = io.BytesIO()
    np.savez(file, images=images, labels=np.zeros(count, int))
    return file.getvalue()


def _copies(row: Row, changes: list[dict[str, Any]]) -> list[Row]:
    rows = [copy.copy(row) for _ in changes]
    for each, change in zip(rows, changes, strict=True):
        vars(each).update(change, id=None)
    return type(row)._default_manager.bulk_create(rows, batch_size=2000)


@transaction.atomic
def _multiply(campaign: Campaign, sources: list[str]) -> None:
    assert campaign.study, "people judge rotations"
    case = campaign.cases.get()
    item = campaign.study.items.get(purpose=Purpose.QUESTION)
    witness = case.candidates.get(pk=item.key)
    cases = _copies(case, [{"index": index, "source": each} for index, each in enumerate(sources)][1:])
    attempts = _copies(witness.attempt, [{"case_id": each.pk} for each in cases])
    witnesses = _copies(witness, [{"case_id": each.case_id, "attempt_id": each.pk} for each in attempts])
    seats.provide(
        _copies(item, [_item(each, key.item_key) for each, key in zip(cases, witnesses, strict=True)])
    )
    control = {"purpose": Purpose.CONTROL, "seats": 0, "expected": 0}
    names = [f"spare-{campaign.pk}-{number}" for number in range(int(len(sources) * CONTROLS))]
    _copies(item, [control | {"key": name, "source": name, "position": random_position()} for name in names])


def _item(case: Case, key: str) -> dict[str, Any]:
    return {"key": key, "source": case.source, "position": random_position()}
