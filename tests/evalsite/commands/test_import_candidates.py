import json

import numpy as np

from tests.support.processes import read_table

EXAMPLES = "judgments/invariance-linf0.3.npz"
PUBLISHED = "21 label changes, 2 failures with the label kept, and 1 correct change of answer."


def test_the_invariance_examples_have_their_published_outcomes(installation, tmp_path, reference_data):
    """Their changes of 76.5/255 all come to a little over 0.3 in float32, so they break no case."""
    (tmp_path / "wk17a.toml").write_text(f"""
        system.model = '{reference_data / "models/wk17a.onnx"}'
        data.inputs = '{reference_data / "mnist/t10k-images-idx3-ubyte.gz"}'
        data.labels = '{reference_data / "mnist/t10k-labels-idx1-ubyte.gz"}'
        data.cases = "{cases_of(reference_data)}"
        threat = {{ family = "linf", epsilon = 0.3 }}
        search = {{ methods = ["attack"], max_passes = 1, diagnostics = false }}
    """)
    twice = ["--import-candidates", reference_data / EXAMPLES] * 2
    done = installation.call(
        "run", tmp_path / "wk17a.toml", "--out", tmp_path / "out", "--workers", 1, *twice
    )
    assert done.returncode == 0, done.stderr
    assert PUBLISHED in done.stdout and "nothing changed" in done.stdout
    report = json.loads((tmp_path / "out/report.json").read_text())
    counts = {
        name: each["candidates"]
        for name, each in report["outcomes"]["outside_threat"].items()
        if each["cases"]
    }
    assert counts == {"kept_failed": 2, "kept_right": 77, "changed_followed": 1, "changed_not_followed": 20}
    assert report["states"]["broken"] == 0
    assert {row["verdict_source"] for row in read_table(tmp_path / "out/candidates.csv")} == {
        "collected_elsewhere"
    }


def cases_of(reference_data):
    return ",".join(map(str, np.load(reference_data / EXAMPLES)["mnist_test_index"]))
