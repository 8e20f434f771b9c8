"""A linear classifier. Its worst case in a box has a closed form, so it checks every search and proof."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

SHAPE = (1, 6, 6)


@dataclass(frozen=True)
class LinearProblem:
    weights: np.ndarray
    bias: np.ndarray
    levels: np.ndarray
    labels: np.ndarray

    @classmethod
    def random(cls, seed=0, count=40, classes=4):
        """The first two labels are wrong."""
        stream = np.random.default_rng(seed)
        weights = stream.normal(size=(classes, np.prod(SHAPE))).astype(np.float32)
        bias = -weights.sum(axis=1) / 2
        levels = stream.integers(0, 256, (count, *SHAPE), dtype=np.uint8)
        labels = (levels.reshape(count, -1) / 255 @ weights.T + bias).argmax(axis=1)
        labels[:2] = (labels[:2] + 1) % classes
        return cls(weights, bias, levels, labels)

    @property
    def images(self):
        return self.levels.astype(np.float32) / 255

    def scores(self, images):
        return images.reshape(len(images), -1).astype(np.float64) @ self.weights.T + self.bias

    def least_leads(self, index, epsilon):
        """For each class, the least that the label's score can exceed it by."""
        image, label = self.images[index].ravel().astype(np.float64), self.labels[index]
        slopes = self.weights[label].astype(np.float64) - self.weights
        worst = np.clip(image - epsilon * np.sign(slopes), 0, 1)
        leads = (slopes * worst).sum(axis=1) + self.bias[label] - self.bias
        leads[label] = np.inf
        return leads

    def states(self, epsilon):
        wrong = self.scores(self.images).argmax(axis=1) != self.labels
        holds = [self.least_leads(index, epsilon).min() > 0 for index in range(len(self.labels))]
        return np.where(wrong, "clean_failure", np.where(holds, "certified", "broken")).tolist()

    def onnx(self, before="Identity"):
        """`before` names an operator to apply to the pixels first."""
        nodes = [
            helper.make_node("Flatten", ["image"], ["pixels"]),
            helper.make_node(before, ["pixels"], ["features"]),
            helper.make_node("Gemm", ["features", "weights", "bias"], ["scores"], transB=1),
        ]
        graph = helper.make_graph(
            nodes,
            "linear",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", *SHAPE])],
            [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["batch", len(self.bias)])],
            [numpy_helper.from_array(self.weights, "weights"), numpy_helper.from_array(self.bias, "bias")],
        )
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
        ).SerializeToString()

    def write(self, folder, threat='family = "linf"\nepsilon = 0.04', more=""):
        """Write the model, the data and a campaign file, and return the last one's path."""
        (folder / "linear.onnx").write_bytes(self.onnx())
        np.savez(folder / "data.npz", images=self.levels, labels=self.labels)
        path = folder / "campaign.toml"
        path.write_text(
            f'[system]\nmodel = "linear.onnx"\n[data]\ninputs = "data.npz"\n[threat]\n{threat}\n{more}\n'
        )
        return path


def document(threat=None, **sections):
    """A whole campaign document, for tests that bring their own model and data."""
    files = {"system": {"model": "linear.onnx"}, "data": {"inputs": "data.npz"}}
    merged = {name: files.get(name, {}) | section for name, section in sections.items()}
    return files | {"threat": threat or {"family": "linf", "epsilon": 0.04}} | merged
