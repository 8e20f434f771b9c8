"""A classifier in an ONNX file, run by onnxruntime."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
import onnxruntime

from solver.errors import InputError
from solver.models import binary, sizes
from solver.models.adapting import adapt, class_labels, label_text
from solver.models.binary import Lone
from solver.models.errors import PLACE, UnsupportedOperator, first_line
from solver.models.files import parse, read_content
from solver.models.graph import Graph, read_graph
from solver.models.layout import FREE, describe, feeding_axes, settled
from solver.models.protos import ML, Wiring, attributes_of, operator_of
from solver.models.rewriting import plain_form
from solver.models.runtime import open_session
from solver.models.scaling import rescales_levels
from solver.models.signature import Feed, Signature, read_feed, read_signature

if TYPE_CHECKING:
    import torch

ONLY_SCORES = (
    "Here the answer is the class with the greatest score, so export a model that answers in that way. "
    "scikit-learn's LinearSVC does, and its SVC does not."
)
_LABEL_TRIALS = 16


@dataclass(frozen=True, eq=False, repr=False)
class OnnxModel:
    """A `Model` whose `content` is a self-contained ONNX serialisation. Make one with `load_onnx`."""

    content: bytes
    name: str
    session: onnxruntime.InferenceSession
    signature: Signature
    """With a free height and width, it is for one size at which the model runs."""
    input_shape: tuple[int, ...]
    class_names: tuple[str, ...] | None
    expects_levels: bool
    """Whether it takes floats, and begins by rescaling them as if they ran from 0 to 255."""
    is_binary: bool
    """Whether a lone output stands for two classes."""
    lone: Lone | None
    """What that output is, if this is known."""
    ends_in_sigmoid: bool
    _variants: dict[object, OnnxModel] = field(default_factory=dict, init=False)

    @property
    def class_count(self) -> int:
        return 2 if self.is_binary else self.signature.output_count

    @property
    def takes_bytes(self) -> bool:
        return self.signature.feed.dtype == np.uint8

    def raw(self) -> OnnxModel:
        """The model with its outputs as the file gives them, even if there is only one."""
        return self._variant(is_binary=False, lone=None, class_names=None) if self.is_binary else self

    def read_as(self, outputs: str | None) -> OnnxModel:
        """The model with a lone output taken for "logits" or "probabilities". A sigmoid's is never a logit."""
        if outputs is None or not self.is_binary or self.ends_in_sigmoid or Lone(outputs) is self.lone:
            return self
        return self._variant(lone=Lone(outputs))

    def sized(self, shape: tuple[int, ...]) -> OnnxModel:
        """The model with any free height and width fixed at those of channels-first images of `shape`."""
        if FREE not in self.input_shape:
            return self
        declared = settled(tuple(shape), self.input_shape)
        if declared not in self._variants:
            self._variants[declared] = replace(
                self, input_shape=declared, signature=self._signature_at(declared)
            )
        return self._variants[declared]

    def _signature_at(self, declared: tuple[int, ...]) -> Signature:
        feed = replace(self.signature.feed, shape=(self.signature.copies, *declared))
        with _explained(f"{self.name} fails on inputs of shape {describe(declared)}", "Add a resize stage"):
            sizes.require_modest_run(_adapted(self.content, self.name), feed, self.name)
            signature = read_signature(self.session, feed, self.name)
            if signature.output_count != self.signature.output_count:
                raise ValueError("the number of its outputs depends on the size")
        return signature

    def _variant(self, **changes: Any) -> OnnxModel:
        """Kept, so that each builds its graph and its twin once."""
        return self._variants.setdefault(tuple(changes.items()), replace(self, **changes))

    def require_shape(self, shape: tuple[int, ...]) -> None:
        feeding_axes(tuple(shape), self.sized(shape).input_shape)
        self._pairing()

    def _pairing(self) -> Lone | None:
        if self.is_binary and self.lone is None:
            raise binary.unknown_kind(self.name)
        return self.lone

    def outputs(self, images: np.ndarray) -> np.ndarray:
        """Scores [N, K] for images [N, C, H, W].

        Each image runs alone. Batched kernels round differently, and a witness near the boundary must get
        the same answer whatever it is batched with.
        """
        signature = self.signature
        scores = np.empty(
            (len(images), signature.output_count), np.promote_types(signature.output_dtype, "f4")
        )
        for row, example in enumerate(self._fed(images)):
            scores[row] = self._run(example, signature.output_name).ravel()[: signature.output_count]
        return self._paired(scores)

    def outputs_together(self, images: np.ndarray) -> np.ndarray | None:
        signature = self.signature
        if signature.copies > 1:
            return None
        try:
            scores = self._run(np.concatenate(self._fed(images)), signature.output_name)
            scores = scores.reshape(len(images), signature.output_count)
        except Exception:  # many exports fix the batch at 1, and onnxruntime's errors share no base class
            return None
        return self._paired(scores.astype(np.promote_types(scores.dtype, "f4"), copy=False))

    def _paired(self, scores: np.ndarray) -> np.ndarray:
        lone = self._pairing()
        return lone.paired(scores) if lone else scores

    def _fed(self, images: np.ndarray) -> np.ndarray:
        """[N, ...]: each image as the input of one run."""
        model = self.sized(images.shape[1:])
        axes, feed = feeding_axes(images.shape[1:], model.input_shape), model.signature.feed
        fed = feed.encoded(images.transpose(0, *(axis + 1 for axis in axes)))
        if (copies := model.signature.copies) == 1:
            return fed.reshape(len(images), *feed.shape)
        return np.broadcast_to(
            fed.reshape(len(images), 1, *feed.shape[1:]), (len(images), copies, *feed.shape[1:])
        )

    def _run(self, fed: np.ndarray, output: str) -> np.ndarray:
        return self.session.run([output], {self.signature.feed.name: np.ascontiguousarray(fed)})[0]

    def strays_from_scores(self, images: np.ndarray) -> int:
        """On how many images the file's own label, if it gives one, is not a class with the greatest score."""
        if not self.signature.label_name or (self.is_binary and self.lone is None):
            return 0
        names, scores = np.array(self.class_names or range(self.class_count), str), self.outputs(images)
        labels = [self._run(fed, self.signature.label_name).ravel().tolist()[0] for fed in self._fed(images)]
        leaders = ~(scores < scores.max(axis=1, keepdims=True) - 1e-6)
        return sum(label_text(label) not in names[row] for label, row in zip(labels, leaders, strict=True))

    def describe(self) -> str:
        rounding = (
            "It takes bytes, so each value from 0 to 1 is rounded to one of 256 levels." * self.takes_bytes
        )
        return " ".join(filter(None, ["An ONNX model.", rounding, self.lone and self.lone.describe()]))

    def twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """Built and checked on first use. Raises `UnsupportedOperator` if there can be none."""
        if FREE not in self.input_shape:
            return self._twin
        self._variant(input_shape=self.signature.input_shape).twin()
        return lambda images: self.sized(tuple(images.shape[1:])).twin()(images)

    @cached_property
    def graph(self) -> Graph:
        """Of a model with a fixed size. Raises `UnsupportedOperator` if it cannot be read."""
        lone, signature = self._pairing(), self.signature
        try:
            proto = plain_form(_adapted(self.content, self.name), signature, lone)
            return read_graph(proto, signature.feed, signature.copies)
        except Exception as error:  # onnxruntime's errors share no base class
            raise UnsupportedOperator(f"The model's graph cannot be traced: {first_line(error)}.") from error

    @cached_property
    def _twin(self) -> Callable[[torch.Tensor], torch.Tensor]:
        # Importing torch takes seconds and hundreds of megabytes, which the web process should not pay.
        from solver.models.twin import checked_twin

        return checked_twin(self.graph, self.input_shape, self.outputs)


def load_onnx(source: str | Path | bytes, name: str = "") -> OnnxModel:
    """Load an ONNX classifier from a path or from a file's bytes, or raise `InputError` with the fix."""
    name = name or ("model.onnx" if isinstance(source, bytes) else Path(source).name)
    content = read_content(source, name)
    with _explained(f"onnxruntime cannot run {name}", "Export the model again"):
        model = _opened(content, name)
        _require_label_of_scores(model)
    return model


@contextmanager
def _explained(fault: str, fix: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in onnx, protobuf or onnxruntime, in any way
        raise InputError(f"{fault}: {first_line(error)}. {fix}.", PLACE) from error


def _adapted(content: bytes, name: str) -> onnx.ModelProto:
    proto = parse(content, name)
    adapt(proto, name)
    return proto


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
