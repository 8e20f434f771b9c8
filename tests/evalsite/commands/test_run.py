import gzip
import hashlib
import json
from collections import Counter

import numpy as np
import onnxruntime
import psutil
import pytest
from PIL import Image

from evalsite.campaigns import from_file
from evalsite.campaigns.models import Campaign
from solver.errors import InputError
from tests.support.linear import LinearProblem
from tests.support.processes import has_ended, kill, read_table, wait_until

ROTATION = 'family = "semantic"\ntransforms = [{ kind = "rotate", degrees = [-30, 30], grid = 31 }]'


def wk17a_campaign(folder, reference_data, cases, threat):
    path = folder / "wk17a.toml"
    path.write_text(f"""
        [system]
        model = '{reference_data / "models/wk17a.onnx"}'
        [data]
        inputs = '{reference_data / "mnist/t10k-images-idx3-ubyte.gz"}'
        labels = '{reference_data / "mnist/t10k-labels-idx1-ubyte.gz"}'
        cases = "{cases}"
        [threat]
        {threat}
    """)
    return path


def wk17a_answer(reference_data, image):
    session = onnxruntime.InferenceSession(reference_data / "models/wk17a.onnx")
    return session.run(None, {session.get_inputs()[0].name: image.reshape(1, 1, 28, 28)})[0].argmax()


def test_wk17a_has_mipverifys_published_states_and_real_witnesses(installation, tmp_path, reference_data):
    file = wk17a_campaign(tmp_path, reference_data, "0:500", 'family = "linf"\nepsilon = 0.1')
    done = installation.call("run", file, "--out", tmp_path / "out", "--workers", 2)
    assert done.returncode == 0, done.stderr
    rows, published = (
        read_table(tmp_path / "out/cases.csv"),
        reference_data / "mipverify/wk17a-linf0.1-first500.csv",
    )
    assert [row["state"] for row in rows] == [row["state"] for row in read_table(published)]
    packed = gzip.decompress((reference_data / "mnist/t10k-images-idx3-ubyte.gz").read_bytes())
    originals = np.frombuffer(packed, np.uint8, offset=16).reshape(-1, 1, 28, 28).astype(np.float32) / 255
    assert [bool(row["artifact"]) for row in rows] == [row["state"] == "broken" for row in rows]
    for row in (row for row in rows if row["artifact"]):
        witness = np.load(tmp_path / "out" / row["artifact"])
        assert (
            np.abs(witness.astype(float) - originals[int(row["case"])]).max() == float(row["distance"]) <= 0.1
        )
        assert witness.min() >= 0 and witness.max() <= 1
        assert wk17a_answer(reference_data, witness) != int(row["label"])


def test_wk17a_under_rotation_has_the_reference_count_of_contested_cases(
    installation, tmp_path, reference_data
):
    done = installation.call(
        "run", wk17a_campaign(tmp_path, reference_data, "0:200", ROTATION), "--out", tmp_path
    )
    assert done.returncode == 0, done.stderr
    contested = [row for row in read_table(tmp_path / "cases.csv") if row["state"] == "contested"]
    assert abs(len(contested) - 75) <= 2
    assert json.loads((tmp_path / "report.json").read_text())["funnel"]["generated"] == 200 * 31
    for row in contested:
        pixels = np.asarray(Image.open(tmp_path / row["artifact"]), dtype=np.float32) / 255
        assert wk17a_answer(reference_data, pixels) != int(row["label"])
        assert int(row["failing_unjudged"]) > 0


def statuses(installation):
    return dict(installation.query("SELECT id, status FROM campaigns_job"))


def kill_if_a_job_is_held(installation, process):
    """Each job's status at that moment. Without the locks, a dying worker might commit one more change."""
    with installation.write_locks():
        if "leased" not in (before := statuses(installation)).values():
            return None
        kill(process)
        return before


def test_a_killed_run_resumes_and_redoes_only_the_work_in_flight(installation, tmp_path):
    problem = LinearProblem.random(count=1500)
    arguments = ["run", problem.write(tmp_path), "--out", tmp_path / "out", "--workers", 2]
    with installation.start(*arguments) as process:
        wait_until(lambda: "done" in statuses(installation).values())
        before = wait_until(lambda: kill_if_a_job_is_held(installation, process))
    assert "queued" in before.values()

    assert installation.call(*arguments).returncode == 0
    redone = {job for (job,) in installation.query("SELECT id FROM campaigns_job WHERE token > 1")}
    assert redone == {job for job in before if before[job] == "leased"}
    assert [row["state"] for row in read_table(tmp_path / "out/cases.csv")] == problem.states(0.04)
    assert max(Counter(installation.query("SELECT case_id, method FROM campaigns_attempt")).values()) == 1

    manifest = json.loads((tmp_path / "out/manifest.json").read_text())["files"]
    files = [path for path in (tmp_path / "out").rglob("*.*") if path.name != "manifest.json"]
    hashes = {
        str(path.relative_to(tmp_path / "out")): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in files
    }
    assert manifest == hashes


def test_workers_do_not_outlive_a_killed_command(installation):
    with installation.start("worker", "--workers", 1) as process:
        process.stdout.readline()
        (worker,) = psutil.Process(process.pid).children()
        process.kill()
        wait_until(lambda: has_ended(worker))


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("campaign.toml", lambda text: text.replace(b"epsilon", b"epsilom"), ["threat.epsilom", '"epsilon"']),
        ("campaign.toml", lambda text: text.replace(b"data.npz", b"gone.npz"), ["data.inputs", "gone.npz"]),
        (
            "campaign.toml",
            lambda text: text.replace(b"[threat]", b'cases = "0:99"\n[threat]'),
            ["data.cases", "0:40"],
        ),
        ("linear.onnx", lambda content: content[:200], ["system.model", "linear.onnx"]),
    ],
)
@pytest.mark.django_db
def test_bad_input_names_the_file_and_the_place(tmp_path, name, damage, words):
    file = LinearProblem.random().write(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(InputError) as refusal:
        from_file.start_or_resume(file)
    assert all(word in str(refusal.value) for word in ["campaign.toml", *words])
    assert not Campaign.objects.exists()


def test_bad_input_exits_2_with_one_message(installation, tmp_path):
    done = installation.call("run", tmp_path / "gone.toml", "--out", tmp_path / "out", "--workers", 1)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "gone.toml" in done.stderr


def test_no_command_adds_to_a_storage_that_is_not_its_databases(installation, tmp_path):
    campaign = LinearProblem.random(count=4).write(tmp_path)
    assert installation.call("run", campaign, "--out", tmp_path / "bundle", "--workers", 1).returncode == 0
    (elsewhere := tmp_path / "elsewhere").mkdir()
    installation.environment["COUNTERPROOF_STORAGE_URL"] = elsewhere.as_uri()
    for command in (
        ["run", campaign, "--out", tmp_path / "bundle", "--workers", 1],
        ["serve", "--port", 0, "--workers", 0],
        ["import", tmp_path / "bundle"],
    ):
        done = installation.call(*command)
        assert done.returncode == 2 and "does not hold this installation's artifacts" in done.stderr
    assert not [path for path in elsewhere.rglob("*") if path.is_file()]
