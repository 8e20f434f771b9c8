"""Each page's blocks are run in order, as by a user who has followed the README and has a few files of their own.

All start from copies of one clone and one home, in which the examples' network is trained and one campaign has run.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import onnx
import pytest
import tomli_w
import torch

from solver.campaign_file import read_campaign_file
from solver.datasets import load_dataset
from solver.errors import InputError
from tests.docs.blocks import EXAMPLES, ONLY_SHOWN, PAGES, ROOT, blocks_of, name_of
from tests.support import networks, text
from tests.support.processes import PATIENCE, Installation, read_table

PROVE = tomllib.loads((ROOT / "examples/prove.toml").read_text())
# A TOML block that gives only some tables must complete a campaign with one of these.
THREATS = [PROVE["threat"], {"family": "semantic", "transforms": [{"kind": "rotate"}]}]
FIRST_STEPS = ["python examples/make_digits.py", "counterproof run examples/prove.toml --out results"]
OFFLINE = {"HF_HUB_OFFLINE": "1", "AWS_EC2_METADATA_DISABLED": "true"}


def on_one_core():
    """Commands start a worker for each core that they may use, and each worker imports torch."""
    return ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if shutil.which("taskset") else []


class Desk:
    """A folder to work in, and an installation's home."""

    def __init__(self, top):
        self.top, self.folder = top, top / "clone"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = Installation(top / "home").environment | OFFLINE | {"PATH": path}

    def copy(self, top):
        shutil.copytree(self.top, top, symlinks=True)
        return Desk(top)

    def shell(self, script):
        options = {"cwd": self.folder, "env": self.environment, "timeout": PATIENCE, "text": True}
        done = subprocess.run(
            [*on_one_core(), "sh", "-exc", script], stdin=subprocess.DEVNULL, capture_output=True, **options
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def states(self, bundle):
        return {row["state"] for row in read_table(self.folder / bundle / "cases.csv")} - {"clean_failure"}


@pytest.fixture(scope="module")
def first_installation(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("first"))
    shutil.copytree(ROOT / "examples", desk.folder / "examples", ignore=shutil.ignore_patterns("digits.*"))
    (desk.folder / ".venv").symlink_to(sys.prefix)
    desk.shell("\n".join(FIRST_STEPS))
    add_stand_ins(desk.folder)
    return desk


def add_stand_ins(folder):
    """For the files that the manual supposes a user to have."""
    for name in ("digits.onnx", "digits.npz"):
        shutil.copy(folder / "examples" / name, folder)
    (folder / "campaign.toml").write_text(tomli_w.dumps(PROVE))
    changed = PROVE["system"] | {"stages": [{"kind": "normalize", "mean": 0, "std": 1.01}]}
    (folder / "new.toml").write_text(tomli_w.dumps(PROVE | {"system": changed}))
    (folder / "net.onnx").write_bytes(networks.dense_network([[[1], [2]]], [[0, 0]]))
    (folder / "judgments.csv").write_text("item,rater,label\na,R1,cat\na,R2,cat\nb,R1,cat\nb,R2,dog\n")


@pytest.fixture
def desk(first_installation, tmp_path, monkeypatch):
    copy = first_installation.copy(tmp_path / "desk")
    monkeypatch.chdir(copy.folder)
    return copy


def users_objects():
    """What Python blocks suppose a user to hold: a torch module, test data, and another tool's points."""
    weights = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each))
        for each in onnx.load("digits.onnx").graph.initializer
    }
    hidden, pixels = weights["0.weight"].shape
    layers = torch.nn.Sequential(
        torch.nn.Linear(pixels, hidden), torch.nn.ReLU(), torch.nn.Linear(hidden, 10)
    )
    layers.load_state_dict(weights)
    data = load_dataset("digits.npz")
    images = torch.tensor(data.images([0, 1, 2, 3]))
    return {
        "__name__": "manual",
        "model": torch.nn.Sequential(torch.nn.Flatten(), layers),
        "x_test": images,
        "y_test": torch.tensor(data.labels[:4]),
        "x_adv": (images + 1 / 255).clamp(0, 1),
    }


def load_toml(content):
    document = tomllib.loads(content)
    if "project" in document:  # a plug-in's pyproject.toml
        return
    if {"system", "data", "threat"} <= document.keys():
        read_campaign_file(content.encode())
        return
    refusals = []
    for threat in THREATS:
        usual = {"system": PROVE["system"], "data": PROVE["data"]}
        merged = {name: table | document.get(name, {}) for name, table in usual.items()}
        try:
            read_campaign_file(tomli_w.dumps({"threat": threat} | document | merged).encode())
            return
        except InputError as refusal:
            refusals.append(str(refusal))
    pytest.fail(f"It is no part of a campaign file: {refusals}")


def without_first_steps(script):
    """They were run, word for word, in the installation that this one is a copy of."""
    return "\n".join(line for line in script.splitlines() if line.split("#")[0].strip() not in FIRST_STEPS)


def with_real_head(script, desk):
    head = read_table(desk.folder / "results/log.csv")[-1]["sha256"]
    return re.sub(r"--head \S+", f"--head {head}", script)


def follow(page, desk):
    names = users_objects()
    for block in blocks_of(page):
        print(f"Following {block}")
        if named := re.match(r"[#;] (\w+\.\w+)\n", block.text):  # later blocks may use it as that file
            (desk.folder / named[1]).write_text(block.text)
        if block.is_excused or block.language in ONLY_SHOWN:
            continue
        match block.language:
            case "sh":
                desk.shell(with_real_head(without_first_steps(block.text), desk))
            case "python":
                exec(compile("\n" * block.line + block.text, page, "exec"), names)
            case "toml" | "ini":
                load_toml(block.text)
            case "json":
                json.loads(block.text)
            case other:
                pytest.fail(f'{block} is marked "{other}". Mark it as sh, python, toml, json or text.')


@pytest.mark.django_db
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks_of(page) and page != EXAMPLES], ids=name_of
)
def test_a_page_can_be_followed(page, desk):
    follow(page, desk)


def test_the_examples_end_as_their_table_says(desk):
    """A tiny classifier stands in for the one on the hub. Diagnostics are slow, and change no state."""
    with (desk.folder / "examples/defence.toml").open("a") as defence:
        defence.write("diagnostics = false\n")
    example = desk.folder / "examples/text.toml"
    example.write_text(re.sub(r'"hf:.*"', '"classifier"', example.read_text()))
    text.save_classifier(example.with_name("classifier"), classes=("NEGATIVE", "POSITIVE"))
    follow(EXAMPLES, desk)

    assert {"certified", "broken"} <= desk.states("results") <= {"certified", "broken", "unbroken"}
    assert {"broken"} <= desk.states("bundles/defence") <= {"broken", "unbroken"}
    for judged in ("bundles/rotations", "bundles/text"):
        assert {"contested"} <= desk.states(judged) <= {"contested", "unbroken"}
    assert [
        path.name
        for path in (ROOT / "examples").glob("*.toml")
        if f"run examples/{path.name}" not in EXAMPLES.read_text()
    ] == []
