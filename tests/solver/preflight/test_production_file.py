import numpy as np
import pytest

from solver.preflight.production_file import read_production


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        (b"0.25\n0.75\n0.5\n", [[0.75, 0.25], [0.25, 0.75], [0.5, 0.5]]),
        (b"case,logit\n1,0.25\n0,-2.5\n2,0\n", [[0, -2.5], [0, 0.25], [0, 0]]),
        (b"0\n1\n0\n", None),
    ],
)
def test_one_column_will_do_for_two_classes(content, scores):
    read = read_production(content, 3, 2, None)
    assert read.answers.tolist() == [0, 1, 0] and np.array_equal(read.scores, scores)
