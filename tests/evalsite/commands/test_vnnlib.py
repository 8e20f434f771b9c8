import os
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.counterexamples import is_counterexample
from tests.support.networks import dense_network

SPECIFICATION = """(declare-const X_0 Real)
(declare-const Y_0 Real)
(assert (>= X_0 0.1))
(assert (<= X_0 0.3))
(assert (>= Y_0 0.5))
"""


@pytest.fixture
def files(tmp_path):
    """Y_0 = 2 X_0."""
    (tmp_path / "double.onnx").write_bytes(dense_network([np.eye(1), [[2]]], [[0], [0]]))
    (tmp_path / "spec.vnnlib").write_text(SPECIFICATION)
    return tmp_path / "double.onnx", tmp_path / "spec.vnnlib"


def test_sat_comes_with_a_counterexample_and_leaves_no_home(installation, files):
    done = installation.call("vnnlib", *files, "--timeout", 120)
    answer, _, assignment = done.stdout.partition("\n")
    assert (done.returncode, answer, done.stderr) == (0, "sat", "")
    assert assignment == "((X_0 0.29999998211860657)\n (Y_0 0.5999999642372131))\n"
    assert is_counterexample(*files, assignment)
    assert not is_counterexample(*files, "((X_0 0.30000001192092896) (Y_0 0.6000000238418579))")
    assert not installation.home.exists()


def test_it_needs_neither_django_nor_torch(files):
    script = "import sys; sys.modules.update(django=None, torch=None); from evalsite.cli import main; main()"
    files[1].write_text(SPECIFICATION.replace("0.5", "0.7"))
    assert subprocess.check_output([sys.executable, "-c", script, "vnnlib", *files], text=True) == "unsat\n"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_the_timeout_ends_even_a_read_that_never_returns(installation, files):
    files[1].unlink()
    os.mkfifo(files[1])
    done = installation.call("vnnlib", *files, "--timeout", 0.5)
    assert (done.returncode, done.stdout) == (0, "timeout\n")


def test_bad_input_gets_one_message(installation, files):
    done = installation.call("vnnlib", files[0], files[0])
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "double.onnx is not a text file" in done.stderr
