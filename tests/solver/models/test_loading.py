import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest

from solver.errors import InputError
from solver.models import load_model
from tests.support.networks import GraphBuilder, dense_network, network_with, random_layers

IMAGES = np.random.default_rng(0).random((5, 2, 4, 4), dtype=np.float32)


def linear_model(shape, batch=1):
    """Returns its input, flattened in the order in which it was fed."""
    size = int(np.prod(shape))
    return load_model(dense_network([np.eye(size)], [np.zeros(size)], shape, batch))


def save_with_external_weights(folder):
    proto = onnx.load_model_from_string(network_with("dense"))
    onnx.save(proto, folder / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    return folder / "net.onnx"


def test_a_whole_file_keeps_its_bytes(tmp_path):
    (tmp_path / "net.onnx").write_bytes(network_with("dense"))
    model = load_model(tmp_path / "net.onnx")
    assert (model.name, model.input_shape, model.class_count) == ("net.onnx", (2, 4, 4), 3)
    assert model.content == network_with("dense")


@pytest.mark.parametrize("batch", [1, "batch"])
def test_outputs_match_plain_arithmetic_whatever_the_batch(batch):
    weights, biases = random_layers([32, 6, 3], seed=0)
    model = load_model(dense_network(weights, biases, (2, 4, 4), batch))
    expected = np.maximum(IMAGES.reshape(5, -1) @ weights[0].T + biases[0], 0) @ weights[1].T + biases[1]
    np.testing.assert_allclose(model.outputs(IMAGES), expected, atol=1e-5)
    np.testing.assert_array_equal(model.outputs(IMAGES)[3:4], model.outputs(IMAGES[3:4]))
    assert model.outputs(IMAGES[:0]).shape == (0, 3)


@pytest.mark.parametrize("declared", [(2, 4, 4), (32,), (32, 1)])
def test_matching_and_flat_inputs_keep_their_order(declared):
    np.testing.assert_array_equal(linear_model(declared).outputs(IMAGES), IMAGES.reshape(5, -1))


def test_channels_last_inputs_are_transposed():
    expected = IMAGES.transpose(0, 2, 3, 1).reshape(5, -1)
    np.testing.assert_array_equal(linear_model((4, 4, 2)).outputs(IMAGES), expected)


@pytest.mark.parametrize(("declared", "text"), [((2, 2, 8), "2x2x8"), ((4, 8), "4x8"), ((31,), "31")])
def test_other_shapes_are_refused_by_name(declared, text):
    with pytest.raises(InputError, match=f"{text}.*2x4x4"):
        linear_model(declared).require_shape((2, 4, 4))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"label,pixel\n1,2\n", "not an ONNX model"),
        (pickle.dumps({"weights": [1.0]}), "torch.onnx.export"),
        (b"PK\x03\x04archive", "not a whole zip"),
    ],
)
def test_other_files_are_refused_with_the_fix(content, message):
    with pytest.raises(InputError, match=message) as caught:
        load_model(content, "upload.onnx")
    assert caught.value.place == "system.model"
    assert "upload.onnx" in caught.value.message


def test_every_truncation_is_refused():
    content = network_with("dense")
    for length in [*range(1, len(content), 37), *range(len(content) - 12, len(content))]:
        with pytest.raises(InputError):
            load_model(content[:length])


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        load_model(tmp_path / "absent.onnx")


def test_two_inputs_are_refused():
    graph = GraphBuilder((4,))
    proto = graph.proto(graph.node("Add", graph.input, "mask"))
    proto.graph.input.append(onnx.helper.make_tensor_value_info("mask", onnx.TensorProto.FLOAT, [1, 4]))
    with pytest.raises(InputError, match=r"2 inputs \(input, mask\)"):
        load_model(proto.SerializeToString())


@pytest.mark.parametrize(
    ("shape", "batch", "message"),
    [
        ((2, 4, 4), 1, "not look like a classifier"),
        (("width",), 1, "does not fix"),
        ((2, "height", 4), 1, "does not fix"),
    ],
)
def test_unusable_signatures_are_refused(shape, batch, message):
    graph = GraphBuilder(shape, batch=batch)
    with pytest.raises(InputError, match=message):
        load_model(graph.content(graph.relu(graph.input)))


def test_external_weights_are_embedded(tmp_path):
    content = load_model(save_with_external_weights(tmp_path)).content
    expected = load_model(network_with("dense")).outputs(IMAGES)
    np.testing.assert_array_equal(load_model(content).outputs(IMAGES), expected)


def test_bytes_never_read_weights_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="save it as one file"):
        load_model(save_with_external_weights(tmp_path).read_bytes())


def test_weights_outside_the_folder_are_refused(tmp_path):
    path = save_with_external_weights(tmp_path)
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "net.data").symlink_to(tmp_path / "net.data")
    with pytest.raises(InputError, match="outside the model's folder"):
        load_model(path.rename(tmp_path / "inner" / "net.onnx"))


def test_truncated_external_weights_are_refused(tmp_path):
    path = save_with_external_weights(tmp_path)
    (tmp_path / "net.data").write_bytes(b"short")
    with pytest.raises(InputError):
        load_model(path)


def test_running_a_model_does_not_import_torch(tmp_path):
    (tmp_path / "net.onnx").write_bytes(network_with("dense"))
    script = (
        "import sys, numpy; from solver.models import load_model; "
        "load_model(sys.argv[1]).outputs(numpy.zeros((1, 2, 4, 4), 'f')); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "net.onnx"], check=True)
