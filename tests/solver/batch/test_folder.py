import math
import subprocess
import sys
from dataclasses import replace

import h5py
import numpy as np
import pytest
from scipy.io import loadmat

from solver.batch import hdf5_reader, summary, summary_file
from solver.batch.folder import Arrays, BatchFolder, Identity
from solver.batch.rows import Row
from solver.errors import InputError

IDENTITY = Identity("a" * 64, "net.onnx", "linf-norm-bounded-0.1", math.inf, ({"mean": (0.5,)},))
IMAGE = np.random.default_rng(0).random((3, 4, 5))
STORED = Row(0, "result.mat")


def write_version_7(path, **variables):
    """As MATLAB and Julia do: a 512-byte header, then HDF5 with the axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            file[name] = values.T if isinstance(values, np.ndarray) else values


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "batch").mkdir()
    return BatchFolder(tmp_path / "batch")


def test_folders_can_be_used_without_the_verifier():
    code = "import sys, solver.batch.folder; sys.exit(bool({'torch', 'solver.verify'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("parts", "name"),
    [
        (("wk17a.onnx", "linf-norm-bounded-0.1", math.inf), "wk17a__linf-norm-bounded-0.1__Inf"),
        (("MNIST.n1", "blur-(5,5)", 1.0), "MNIST.n1__blur-(5,5)__1"),
        (("owner/net", "unrestricted", 2), "owner-net__unrestricted__2"),
    ],
)
def test_folder_names(parts, name):
    assert BatchFolder.folder_name(*parts) == name


@pytest.mark.parametrize(
    "change",
    [
        {"network_sha256": "b" * 64},
        {"family": "unrestricted"},
        {"norm_order": 1},
        {"stages": ()},
        {"margin": 1},
    ],
)
def test_another_network_or_threat_is_refused(change, folder):
    folder.require(IDENTITY)
    folder.append(Row(0))
    BatchFolder(folder.path).require(replace(IDENTITY, network_name="renamed.onnx"))
    with pytest.raises(InputError, match="different network or threat"):
        BatchFolder(folder.path).require(replace(IDENTITY, **change))


def test_the_first_to_append_claims_an_empty_folder(folder):
    rival = BatchFolder(folder.path)
    folder.require(IDENTITY)
    rival.require(replace(IDENTITY, family="unrestricted"))
    folder.append(Row(0))
    with pytest.raises(InputError, match="different network or threat"):
        rival.append(Row(1))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"{", "damaged"), (replace(IDENTITY, format_version=2).content(), "later version")],
)
def test_an_identity_that_cannot_be_understood_is_refused(content, message, folder):
    (folder.path / "identity.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        folder.require(IDENTITY)


def test_the_2018_folder_opens_unproved_and_untouched(copy_2018, snapshot, tmp_path):
    folder = BatchFolder(copy_2018(tmp_path / "old"))
    before = snapshot(tmp_path)
    with pytest.warns(UserWarning, match="adopted"):
        folder.require(IDENTITY)
    assert [(row.sample_number, row.predicted_index, row.is_infeasible) for row in folder.rows] == [
        (0, 7, False),
        (1, 2, False),
    ]
    assert [folder.witness(row) for row in folder.rows] == [None, None]
    assert snapshot(tmp_path) == before


def test_a_cut_number_in_the_2018_folder_is_found_out(copy_2018, tmp_path):
    path = copy_2018(tmp_path / "old") / "summary.csv"
    whole = path.read_text().rstrip()
    path.write_text(whole)
    assert len(BatchFolder(path.parent).rows) == 2
    path.write_text(whole[:-8])
    with pytest.warns(UserWarning, match="half-written"):
        assert len(BatchFolder(path.parent).rows) == 1


def test_a_result_file_has_mipverifys_names_and_axes(folder):
    kernel = np.array([[0.25, 0.75]])
    row = folder.append(Row(0, predicted_index=0, target_indexes=(1, 2)), Arrays(IMAGE, blur_kernel=kernel))
    stored = loadmat(folder.path / row.result_relative_path, squeeze_me=True)
    assert stored["PerturbedInputValue"][1, 2, 0] == IMAGE[0, 1, 2]
    assert (stored["PredictedIndex"], list(stored["TargetIndexes"])) == (1, [2, 3])
    assert np.array_equal(folder.witness(row), IMAGE)
    assert np.array_equal(folder.blur_kernel(row), kernel)


def test_rows_without_a_candidate_have_no_witness(folder):
    for row in (folder.append(Row(0)), folder.append(Row(1), Arrays())):
        assert folder.witness(row) is None
        assert folder.blur_kernel(row) is None


def test_result_files_have_unique_names(folder):
    assert len({folder.append(Row(0), Arrays()).result_relative_path for _ in range(50)}) == 50


@pytest.mark.parametrize(
    ("stored", "expected"), [(IMAGE.transpose(1, 2, 0)[None], IMAGE), (IMAGE[:1], IMAGE[:1])]
)
def test_a_witness_is_read_from_mipverifys_format(stored, expected, folder):
    write_version_7(folder.path / "result.mat", PerturbedInputValue=stored)
    assert np.array_equal(folder.witness(STORED), expected)


def test_a_blur_that_mixes_channels_is_refused(folder):
    write_version_7(folder.path / "result.mat", WitnessBlurKernel=np.full((2, 2, 3, 3), 1 / 12))
    with pytest.raises(InputError, match="every channel alike"):
        folder.blur_kernel(STORED)


@pytest.mark.parametrize("path", ["../other.mat", "..\\other.mat", "link.mat", "absolute"])
def test_nothing_outside_the_folder_is_read(path, folder, tmp_path):
    other = tmp_path / "other.mat"
    write_version_7(other, PerturbedInputValue=IMAGE[:1])
    (folder.path / "link.mat").symlink_to(other)
    with pytest.raises(InputError, match="outside"):
        folder.witness(Row(0, str(other) if path == "absolute" else path))


def test_a_file_that_ends_the_reader_is_reported_and_the_next_is_read(folder, monkeypatch):
    write_version_7(folder.path / "result.mat", PerturbedInputValue=IMAGE[:1])
    crashing = subprocess.Popen(
        [sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    with monkeypatch.context() as patch, crashing, pytest.raises(InputError, match="damaged"):
        patch.setattr(hdf5_reader, "_child", lambda: crashing)
        folder.witness(STORED)
    assert np.array_equal(folder.witness(STORED), IMAGE[:1])


def test_a_variable_kept_in_another_file_is_refused(folder, tmp_path):
    write_version_7(tmp_path / "other.mat", image=IMAGE[:1])
    link = h5py.ExternalLink(str(tmp_path / "other.mat"), "image")
    write_version_7(folder.path / "result.mat", PerturbedInputValue=link)
    with pytest.raises(InputError, match="in the file itself"):
        folder.witness(STORED)


@pytest.mark.parametrize("values", [IMAGE, np.full((1, 2, 2), np.nan), "text"])
def test_a_witness_that_is_not_an_image_is_refused(values, folder):
    write_version_7(folder.path / "result.mat", PerturbedInputValue=values)
    with pytest.raises(InputError, match="PerturbedInputValue"):
        folder.witness(STORED)


@pytest.mark.parametrize("version", [5, 7])
def test_a_cut_or_missing_result_file_is_reported(version, folder):
    row = folder.append(Row(0), Arrays(IMAGE))
    path = folder.path / row.result_relative_path
    if version == 7:
        write_version_7(path, PerturbedInputValue=IMAGE[:1])
    whole = path.read_bytes()
    for length in (0, 60, 128, 150, len(whole) - 20):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="Cannot read"):
            folder.witness(row)
    path.unlink()
    with pytest.raises(InputError, match="No such file"):
        folder.witness(row)


def test_each_line_is_parsed_once_by_each_writer(folder, monkeypatch):
    parsed, read_record = [], summary._read_record
    monkeypatch.setattr(summary, "_read_record", lambda *given: parsed.append(1) or read_record(*given))
    rival = BatchFolder(folder.path)
    for sample in range(100):
        (folder if sample % 2 else rival).append(Row(sample))
    assert [row.sample_number for row in rival.rows] == list(range(100))
    assert len(parsed) == 200


def test_an_interrupted_migration_keeps_the_old_summary(copy_2018, tmp_path, monkeypatch):
    folder = BatchFolder(copy_2018(tmp_path / "old"))
    before = (folder.path / "summary.csv").read_bytes()

    def interrupt(descriptor):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(summary_file.os, "fsync", interrupt)
        folder.append(Row(2))
    assert (folder.path / "summary.csv").read_bytes() == before
    folder.append(Row(3))
    assert [row.sample_number for row in BatchFolder(folder.path).rows] == [0, 1, 3]


def test_two_processes_lose_no_rows(copy_2018, tmp_path):
    path = copy_2018(tmp_path / "old")
    code = (
        "import sys; from solver.batch.folder import BatchFolder, Row; folder = BatchFolder(sys.argv[1]); "
        "folder.rows; print(flush=True); input(); [folder.append(Row(n)) for n in range(int(sys.argv[2]), 400, 2)]"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", code, path, start], **pipes) for start in "23"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0]
    assert sorted(row.sample_number for row in BatchFolder(path).rows) == list(range(400))
