import io
import json
import os
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image

from solver.datasets import Dataset
from solver.errors import InputError
from solver.models import load_model
from solver.preflight import preflight
from solver.protocol import parse_protocol
from solver.system.assembly import assemble
from tests.support.linear import document

transformers = pytest.importorskip("transformers")

LEVELS = np.random.default_rng(0).integers(0, 256, (3, 3, 21, 30), dtype=np.uint8)
IMAGES = LEVELS / np.float32(255)
STATISTICS = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.25]}


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTConfig(
        **sizes,
        image_size=16,
        patch_size=8,
        hidden_dropout_prob=0.5,
        initializer_range=0.2,
        id2label=dict(enumerate(["ant", "bee", "cat"])),
    )
    return transformers.ViTForImageClassification(config).eval()


@pytest.fixture
def folder(tmp_path, network):
    network.save_pretrained(tmp_path / "tiny")
    transformers.ViTImageProcessorPil(size=16, **STATISTICS).save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("ViT", {"size": 16}),
        ("ViT", {"size": 16, "do_normalize": False, "resample": 0}),
        ("ConvNext", {"size": 16, "crop_pct": 0.8}),
        ("Bit", {"size": 19, "crop_size": 16}),
    ],
)
def test_answers_are_those_of_transformers_with_its_own_processor(folder, network, family, settings):
    processor = getattr(transformers, f"{family}ImageProcessorPil")(**settings, **STATISTICS)
    processor.save_pretrained(folder)
    pictures = [Image.fromarray(levels.transpose(1, 2, 0)) for levels in LEVELS]
    expected = network(**processor(pictures, return_tensors="pt")).logits.detach()
    model = load_model(folder)
    assert np.allclose(model.outputs(IMAGES), expected, atol=1e-5)
    assert np.allclose(model.twin()(torch.tensor(IMAGES)), expected, atol=1e-5)
    assert (model.class_names, model.input_shape) == (("ant", "bee", "cat"), (3, 16, 16))


def test_the_twins_gradient_is_that_of_unrounded_resizing(folder, network):
    ours, theirs = (torch.tensor(IMAGES, requires_grad=True) for _ in range(2))
    load_model(folder).twin()(ours)[:, 1].sum().backward()
    resized = torch.nn.functional.interpolate(theirs, 16, mode="bilinear", antialias=True)
    mean, std = (torch.tensor(values)[:, None, None] for values in STATISTICS.values())
    network((resized - mean) / std).logits[:, 1].sum().backward()
    assert (ours.grad - theirs.grad).norm() < 0.05 * theirs.grad.norm()


def test_grey_images_are_given_every_channel(folder):
    model = load_model(folder)
    assert np.array_equal(model.outputs(IMAGES[:, :1]), model.outputs(IMAGES[:, [0, 0, 0]]))


def test_content_depends_on_the_needed_files_alone(folder, tmp_path):
    model = load_model(folder)
    (folder / "README.md").write_text("A model")
    os.utime(folder / "config.json", (1e9, 1e9))
    zipped = shutil.make_archive(tmp_path / "upload", "zip", tmp_path, "tiny")
    assert load_model(zipped).content == load_model(folder).content == model.content
    assert {member.compress_type for member in zipfile.ZipFile(io.BytesIO(model.content)).infolist()} == {0}
    assert np.array_equal(load_model(model.content, "tiny").outputs(IMAGES), model.outputs(IMAGES))


def test_shards_are_joined(folder, network):
    expected = load_model(folder).outputs(IMAGES)
    (folder / "model.safetensors").unlink()
    network.save_pretrained(folder, max_shard_size="4KB")
    assert np.array_equal(load_model(folder).outputs(IMAGES), expected)


def test_a_reference_asks_the_hub_for_no_code_and_no_pickles(folder, monkeypatch):
    asked = {}
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda name, **more: asked.update(more) or folder
    )
    assert load_model("hf:acme/tiny@v2").name == "hf:acme/tiny@v2" and asked["revision"] == "v2"
    data = (".json", ".safetensors", ".txt", ".model", ".codes")
    assert all(pattern.endswith(data) for pattern in asked["allow_patterns"])
    with pytest.raises(InputError, match="hf:owner/name"):
        load_model("hf:../tiny")


def test_loading_and_describing_do_not_import_torch(folder):
    code = (
        "import sys, solver.models as m; print(m.load_model(sys.argv[1]).describe(), 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, folder], text=True)
    assert "resizes to 16x16 (bilinear), then normalises" in printed and printed.endswith("False\n")


def test_code_beside_the_model_is_never_run(folder):
    (folder / "custom.py").write_text("raise SystemExit('ran')")
    edit(folder / "config.json", model_type="custom", auto_map={"AutoConfig": "custom.Config"})
    with pytest.raises(InputError, match="code from a model is never run"):
        load_model(folder).outputs(IMAGES)


def test_pickled_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="can run code"):
        load_model(folder)


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config.json", {"num_hidden_layers": 2}, "filled at random"),
        ("config.json", {"architectures": ["ViTModel"]}, "Choose an image classifier"),
        ("config.json", {"id2label": {"0": "ant", "2": "cat"}}, "no gaps"),
        ("preprocessor_config.json", {"image_std": 0}, "image_std"),
        ("preprocessor_config.json", {"image_mean": [0.5, 0.5]}, "channel"),
        ("preprocessor_config.json", {"image_processor_type": "Unheard"}, "not supported"),
        (
            "preprocessor_config.json",
            {"do_pad": True, "pad_size": {"height": 32, "width": 32}},
            "not supported",
        ),
        ("preprocessor_config.json", {"size": 24}, "fails on these images"),
    ],
)
def test_a_model_that_would_be_another_system_is_refused(folder, file, changes, message):
    edit(folder / file, **changes)
    with pytest.raises(InputError, match=message):
        load_model(folder).outputs(IMAGES)


def test_preflight_notices_a_second_normalisation(folder):
    protocol = parse_protocol(document(system={"stages": [{"kind": "normalize", "mean": 0.5, "std": 0.25}]}))
    system, dataset = assemble(protocol.system, load_model(folder)), Dataset(LEVELS, np.arange(3))
    (fault,) = [seen for seen in preflight(protocol, system, dataset, [0, 1, 2]) if seen.level != "ok"]
    assert "normalises them itself" in fault.message
