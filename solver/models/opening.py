"""Opening an ONNX file as a classifier, or saying why it is not one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from solver.errors import InputError
from solver.models import binary, sizes
from solver.models.adapting import adapt, class_labels
from solver.models.errors import PLACE, explained, first_line
from solver.models.files import parse, read_content
from solver.models.layout import FREE
from solver.models.onnx_model import OnnxModel
from solver.models.protos import ML, Wiring, attributes_of, operator_of
from solver.models.runtime import open_session
from solver.models.scaling import rescales_levels
from solver.models.signature import Feed, Signature, read_feed, read_signature

ONLY_SCORES = (
    "Here the answer is the class with the greatest score, so export a model that answers in that way. "
    "scikit-learn's LinearSVC does, and its SVC does not."
)
_LABEL_TRIALS = 16


def load_onnx(source: str | Path | bytes, name: str = "") -> OnnxModel:
    """Load an ONNX classifier from a path or from a file's bytes, or raise `InputError` with the fix."""
    name = name or ("model.onnx" if isinstance(source, bytes) else Path(source).name)
    content = read_content(source, name)
    with explained(f"onnxruntime cannot run {name}", "Export the model again"):
        model = _opened(content, name)
        _require_label_of_scores(model)
    return model


def _opened(content: bytes, name: str) -> OnnxModel:
    proto = parse(content, name)
    sizes.require_modest_constants(proto, name)
    _refuse_votes(proto, name)
    feed, labels = read_feed(proto, name), class_labels(proto)
    adapt(proto, name)
    session, signature = _started(proto, feed, name)
    wiring, is_binary = Wiring(proto.graph), signature.output_count == 1
    count = 2 if is_binary else signature.output_count
    if labels and len(labels) != count:
        raise InputError(f"{name} has {len(labels)} classes but gives {count} scores. {ONLY_SCORES}", PLACE)
    return OnnxModel(
        content=content,
        name=name,
        session=session,
        signature=signature,
        input_shape=feed.shape[signature.has_batch_axis :],
        class_names=None if labels in ((), tuple(map(str, range(count)))) else labels,
        expects_levels=feed.dtype.kind == "f" and rescales_levels(proto.graph, feed.name),
        is_binary=is_binary,
        lone=binary.evident_kind(wiring, signature.output_name) if is_binary else None,
        ends_in_sigmoid=binary.ends_in_sigmoid(wiring, signature.output_name),
    )


def _started(proto: onnx.ModelProto, feed: Feed, name: str) -> tuple[onnxruntime.InferenceSession, Signature]:
    faults = []
    for trial in feed.trials():
        try:
            sizes.require_modest_run(proto, trial, name)
            session = open_session(proto.SerializeToString())
            return session, read_signature(session, trial, name)
        except InputError:
            raise
        except Exception as error:  # another size may suit it
            faults.append(error)
    if FREE not in feed.shape:
        raise faults[0]
    raise InputError(
        f"{name} leaves its height and width free, but runs at none of the usual sizes: {first_line(faults[0])}. "
        "Export it with only the batch axis dynamic.",
        PLACE,
    )


def _require_label_of_scores(model: OnnxModel) -> None:
    if not model.signature.label_name:
        return
    fixed = replace(model, input_shape=model.signature.input_shape)
    trials = np.random.default_rng(0).random((_LABEL_TRIALS, *fixed.input_shape), np.float32)
    if fixed.strays_from_scores(trials):
        raise InputError(
            f"The label that {model.name} gives does not follow its scores. {ONLY_SCORES}", PLACE
        )


def _refuse_votes(proto: onnx.ModelProto, name: str) -> None:
    """A kernel machine's label is a vote among pairs of classes. Its scores follow that on most inputs only."""
    for node in proto.graph.node:
        if operator_of(node) == ML + "SVMClassifier":
            settings = attributes_of(node)
            if settings.get("prob_a") or len(settings.get("vectors_per_class", ())) > 2:
                raise InputError(f"The label that {name} gives is a vote, not a score. {ONLY_SCORES}", PLACE)
