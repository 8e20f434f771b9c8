import numpy as np

from tests.support.processes import read_table

EXAMPLES = "judgments/invariance-linf0.3.npz"


def test_the_published_invariance_examples_meet_the_referee_once(installation, tmp_path, reference_data):
    """Their changes of 76.5/255 come to a little over 0.3 in float32. WK17a departs from the label on three."""
    (tmp_path / "wk17a.toml").write_text(f"""
        system.model = '{reference_data / "models/wk17a.onnx"}'
        data.inputs = '{reference_data / "mnist/t10k-images-idx3-ubyte.gz"}'
        data.labels = '{reference_data / "mnist/t10k-labels-idx1-ubyte.gz"}'
        data.cases = "{cases_of(reference_data)}"
        threat = {{ family = "linf", epsilon = 0.300001 }}
        search = {{ methods = ["attack"], max_passes = 1, diagnostics = false }}
    """)
    twice = ["--import-candidates", reference_data / EXAMPLES] * 2
    done = installation.call(
        "run", tmp_path / "wk17a.toml", "--out", tmp_path / "out", "--workers", 1, *twice
    )
    assert done.returncode == 0, done.stderr
    assert "confirmed 3 of 100 as failing." in done.stdout and "nothing changed" in done.stdout
    assert sum(row["witness"] == "true" for row in read_table(tmp_path / "out/candidates.csv")) == 3


def cases_of(reference_data):
    return ",".join(map(str, np.load(reference_data / EXAMPLES)["mnist_test_index"]))
