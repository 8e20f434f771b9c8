"""Tiny campaigns whose right answers are known by construction.

The images are 9 x 9 and hold one bar. The model scores "across" by the mean of the middle row, "down" by the mean
of the middle column, both without the centre pixel, and gives "blank" a fixed score that never wins. So a bar
of brightness b leads by b, an L-infinity change can take exactly 2 * epsilon from that lead, and a quarter turn
swaps the answer.
"""

import io

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.workers import identity, runner
from tests.support import readers

SIDE, MIDDLE = 9, 4
ACROSS, DOWN, BLANK = 0, 1, 2
CLASSES = ["across", "down", "blank"]

# Each case is the direction of its bar, the bar's brightness, and its label.
LINF_CASES = [
    (ACROSS, 1.0, ACROSS),
    (DOWN, 0.8, DOWN),
    (ACROSS, 0.12, ACROSS),
    (DOWN, 0.16, DOWN),
    (DOWN, 0.9, ACROSS),
    (ACROSS, 0.6, ACROSS),
]
LINF_STATES = ["certified", "certified", "broken", "broken", "clean_failure", "certified"]
LINF_THREAT = {"family": "linf", "epsilon": 0.1}

ROTATION_CASES = [(ACROSS, 1.0, ACROSS), (DOWN, 0.8, DOWN), (DOWN, 0.9, ACROSS)]
ROTATION_STATES = ["contested", "contested", "clean_failure"]
# Of 0, 30, 60 and 90 degrees the last two fail, so each contested case has two witnesses.
ROTATION_THREAT = {"family": "semantic", "transforms": [{"kind": "rotate", "degrees": [0, 90], "grid": 4}]}


def bar(direction, brightness):
    image = np.zeros((1, SIDE, SIDE), np.uint8)
    image[0, MIDDLE] = round(255 * brightness)
    return image if direction == ACROSS else image.transpose(0, 2, 1)


def model_bytes():
    weights = np.zeros((len(CLASSES), SIDE, SIDE), np.float32)
    weights[ACROSS, MIDDLE, :] = weights[DOWN, :, MIDDLE] = 1 / (SIDE - 1)
    weights[:, MIDDLE, MIDDLE] = 0
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["image"], ["flat"]),
            helper.make_node("Gemm", ["flat", "weights", "bias"], ["scores"], transB=1),
        ],
        "bars",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 1, SIDE, SIDE])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", len(CLASSES)])],
        [
            numpy_helper.from_array(weights.reshape(len(CLASSES), -1), "weights"),
            numpy_helper.from_array(np.array([0, 0, -1], np.float32), "bias"),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return model.SerializeToString()


def data_bytes(cases):
    """An NPZ file that carries its labels."""
    buffer = io.BytesIO()
    images = np.stack([bar(direction, brightness) for direction, brightness, _ in cases])
    np.savez(buffer, images=images, labels=np.array([label for _, _, label in cases]))
    return buffer.getvalue()


def make_draft(by, threat=LINF_THREAT, cases=LINF_CASES, *, name="Bars", classes=CLASSES, **sections):
    model_file = depositing.add_model("bars.onnx", model_bytes(), by)
    data_file = depositing.add_data("bars.npz", data_bytes(cases), "", None, by)
    document = {"name": name, "data": {"classes": classes}, "threat": threat, **sections}
    return drafts.create_draft(document, model_file, data_file, by)


def launch(by, *arguments, **options):
    """A running campaign with none of its work done. Takes the arguments of `make_draft`."""
    return lifecycle.launch(make_draft(by, *arguments, **options), by)


def finish(campaign):
    runner.drain(identity.worker_name())
    campaign.refresh_from_db()
    return campaign


def linf_campaign(by, **options):
    """A finished campaign whose cases are in LINF_STATES."""
    return finish(launch(by, **options))


def rotation_campaign(by, reads=2, validity=(), **options):
    """A finished campaign whose cases are in ROTATION_STATES, with nothing judged yet."""
    validity = {"reads": reads, "sampled_cases": 0, "controls": 0, **dict(validity)}
    return finish(launch(by, ROTATION_THREAT, ROTATION_CASES, validity=validity, **options))


def judge_all(campaign, reader, answer):
    """An enrolled reader gives this answer, a class index or None, to every candidate that they are offered.

    They read originals correctly.
    """
    readers.read_all(campaign, [reader], readers.script(candidates=answer))
