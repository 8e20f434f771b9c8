"""A classifier in an ONNX file, run by onnxruntime."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx
import onnxruntime

from solver.models import binary, sizes
from solver.models.adapting import adapt, label_text
from solver.models.binary import Lone
from solver.models.errors import UnsupportedOperator, explained, first_line
from solver.models.files import parse
from solver.models.graph import Graph, read_graph
from solver.models.layout import FREE, describe, feeding_axes, settled
from solver.models.rewriting import plain_form
from solver.models.signature import Signature, read_signature

if TYPE_CHECKING:
    import torch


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
        with explained(f"{self.name} fails on inputs of shape {describe(declared)}", "Add a resize stage"):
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


def _adapted(content: bytes, name: str) -> onnx.ModelProto:
    proto = parse(content, name)
    adapt(proto, name)
    return proto
