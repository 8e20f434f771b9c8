"""Files that are foreign, packed, damaged or far too large."""

import io
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import onnx
import pytest
import torch

from solver.errors import InputError
from solver.models import MissingWeights, load_model
from tests.support.networks import LAYER_SHAPE, GraphBuilder, network_with

IMAGES = np.random.default_rng(0).random((2, *LAYER_SHAPE), np.float32)
HUGE = [10**5, 10**5]


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def checkpoint(**options):
    torch.save({"weight": torch.ones(2)}, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.fixture
def two_files(tmp_path):
    proto = onnx.load_model_from_string(network_with("dense"))
    onnx.save(
        proto, tmp_path / "m.onnx", save_as_external_data=True, location="m.onnx.data", size_threshold=0
    )
    return {path.name: path.read_bytes() for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.pt", checkpoint(), "load_state_dict"),
        ("renamed.onnx", checkpoint(_use_new_zipfile_serialization=False), "torch.onnx.export"),
        ("a.pt", zipped({"a/data.pkl": b"", "a/constants.pkl": b""}), "torch.jit.load"),
        ("a.pt2", zipped({"a/archive_format": b"pt2"}), "torch.export.load"),
        ("a.pkl", pickle.dumps("sklearn.svm"), "skl2onnx"),
        ("a.joblib", b"x\x9c compressed", "skl2onnx"),
        ("a.h5", b"\x89HDF\r\n", "keras.models.load_model"),
        ("a.keras", zipped({"config.json": b"{}", "model.weights.h5": b""}), "keras.models.load_model"),
        ("a.zip", zipped({"a/saved_model.pb": b"", "a/variables/index": b""}), "--saved-model"),
        ("a.bin", b"\x1c\0\0\0TFL3", "--tflite"),
        ("a.bin", b'\x08\0\0\0\0\0\0\0{"a": 1}', "safetensors.torch.load_file"),
        ("a.onnx", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_with_their_own_way_to_onnx(tmp_path, name, content, line):
    (tmp_path / name).write_bytes(content)
    for source in (content, tmp_path / name):
        with pytest.raises(InputError, match=line):
            load_model(source, name)


def test_a_model_and_its_weights_give_one_file_however_they_come(tmp_path, two_files):
    packed = zipped({f"folder/{name}": content for name, content in two_files.items()})
    models = [load_model(source) for source in (packed, tmp_path, tmp_path / "m.onnx")]
    assert len({model.content for model in models}) == 1
    np.testing.assert_array_equal(
        models[0].outputs(IMAGES), load_model(network_with("dense")).outputs(IMAGES)
    )
    with pytest.raises(MissingWeights) as caught:
        load_model(zipped({"m.onnx": two_files["m.onnx"]}))
    assert caught.value.locations == ["m.onnx.data"]


def test_weights_cannot_be_named_outside_the_folder(tmp_path, two_files):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "link").symlink_to(tmp_path)
    for location in ("../m.onnx.data", str(tmp_path / "m.onnx.data"), "link/m.onnx.data"):
        proto = onnx.load_model_from_string(two_files["m.onnx"])
        proto.graph.initializer[0].external_data[0].value = location
        (tmp_path / "inner" / "m.onnx").write_bytes(proto.SerializeToString())
        with pytest.raises(InputError, match="outside the model's folder"):
            load_model(tmp_path / "inner" / "m.onnx")


@pytest.mark.parametrize(
    "kind", ["input", "constant", "sparse", "filled", "expanded", "computed", "at run time"]
)
def test_a_tiny_file_cannot_ask_for_a_huge_tensor(kind):
    graph = GraphBuilder(HUGE if kind == "input" else (1,))
    one = graph.node("Cast", graph.node("Cos", graph.node("ReduceSum", graph.input, keepdims=0)), to=7)
    make = {
        "filled": lambda: graph.node("ConstantOfShape", HUGE),
        "expanded": lambda: graph.node("Expand", graph.input, HUGE),
        "computed": lambda: graph.node(
            "Tile", graph.input, graph.node("Mul", graph.node("Shape", "input"), HUGE)
        ),
        "at run time": lambda: graph.node("Expand", graph.input, graph.node("Mul", one, HUGE)),
    }.get(kind, lambda: graph.input)
    proto = graph.proto(graph.node("ReduceSum", make()))
    if kind == "constant":
        proto.graph.initializer.add(name="huge", dims=HUGE, data_type=1)
    if kind == "sparse":
        proto.graph.sparse_initializer.add(dims=HUGE).values.data_type = 1
    with pytest.raises(InputError, match="COUNTERPROOF_MAX_TENSOR_BYTES"):
        load_model(proto.SerializeToString())


@pytest.mark.parametrize("kind", ["strided conv", "computed reshape", "padded max pool", "zip"])
def test_altered_files_are_refused_or_run(kind, two_files):
    rng, refused = np.random.default_rng(0), 0
    whole = np.frombuffer(zipped(two_files) if kind == "zip" else network_with(kind), np.uint8)
    for _ in range(40):
        altered = whole[: rng.choice([len(whole), len(whole), rng.integers(len(whole))])].copy()
        altered[rng.integers(len(altered), size=2)] = rng.integers(256, size=2)
        try:
            model = load_model(altered.tobytes())
        except InputError:
            refused += 1
            continue
        with suppress(InputError):
            assert model.outputs(IMAGES).shape == model.twin()(torch.tensor(IMAGES)).shape
    assert refused
