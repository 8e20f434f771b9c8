import numpy as np

from solver.models import load_model
from solver.models.together import in_batches
from tests.support.linear import SHAPE, LinearProblem

PROBLEM = LinearProblem.random()


def test_a_batch_gives_the_scores_of_the_closed_form():
    model = load_model(PROBLEM.onnx())
    batched = in_batches(model, SHAPE)
    assert batched is not model
    np.testing.assert_allclose(batched.outputs(PROBLEM.images), PROBLEM.scores(PROBLEM.images), atol=1e-4)


def test_a_model_that_mixes_its_batch_is_still_run_one_image_at_a_time():
    class Mixing:
        class_count = 4

        def outputs(self, images):
            return PROBLEM.scores(images)

        def outputs_together(self, images):
            return PROBLEM.scores(images - images.mean(axis=0) + 0.5)

    model = Mixing()
    assert in_batches(model, SHAPE) is model
