"""Modules from Python, which also puts the twin through PyTorch's real exporter."""

import numpy as np
import pytest
import torch
from torch import nn

from solver import LInfNormBoundedPerturbationFamily, batch_find_untargeted_attack, find_adversarial_example
from solver.errors import InputError
from solver.models import load_model
from tests.support.linear import LinearProblem

SHAPE = (3, 8, 8)


class Wired(nn.Module):
    def __init__(self, wiring, *layers):
        super().__init__()
        self.wiring, self.inner = wiring, nn.Sequential(*layers)

    def forward(self, values):
        return self.wiring(values, self.inner)


def convolutional():
    """A block each in the manner of ResNet, MobileNet, DenseNet and ConvNeXt."""
    gate = Wired(lambda x, inner: x * inner(x), nn.AdaptiveAvgPool2d(1), nn.Conv2d(4, 4, 1), nn.Hardsigmoid())
    mix = Wired(lambda x, inner: inner(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2), nn.LayerNorm(6), nn.GELU())
    return nn.Sequential(
        *(nn.Conv2d(3, 4, 3, 1, 1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
        Wired(
            lambda x, inner: x + inner(x), nn.Conv2d(4, 4, 3, 1, 1, groups=4), nn.Hardswish(), gate, nn.SiLU()
        ),
        Wired(lambda x, inner: torch.cat([x, inner(x)], 1), nn.GroupNorm(2, 4), nn.Conv2d(4, 2, 1)),
        *(mix, nn.AvgPool2d(2), nn.Flatten(), nn.Dropout(), nn.Linear(24, 3), nn.LogSoftmax(1)),
    )


def transformer():
    def classify(patches, inner):
        token = torch.ones(1, 1, 8).expand(patches.shape[0], -1, -1)
        return inner(torch.cat([token, patches.flatten(2).transpose(1, 2)], 1))[:, 0]

    encoder = nn.TransformerEncoderLayer(8, 2, 8, activation="gelu", batch_first=True, norm_first=True)
    return nn.Sequential(nn.Conv2d(3, 8, 4, 4), Wired(classify, encoder), nn.Linear(8, 3))


@pytest.mark.parametrize("build", [convolutional, transformer])
def test_scores_and_gradients_are_the_modules_own(build):
    torch.manual_seed(0)
    module, images = build(), torch.rand(2, *SHAPE, requires_grad=True)
    model = load_model(module, shape=SHAPE)
    assert all(part.training for part in module.modules())
    expected, actual = module.eval()(images), model.twin()(images)
    np.testing.assert_allclose(model.outputs(images.detach().numpy()), expected.detach(), atol=1e-5)
    torch.testing.assert_close(
        *(torch.autograd.grad(each[:, 1].sum(), images) for each in (actual, expected))
    )


def test_questions_and_batches_take_a_module_and_the_shape_of_the_data(tmp_path):
    problem, module = LinearProblem.random(count=12), nn.Linear(36, 4)
    module.load_state_dict({"weight": torch.tensor(problem.weights), "bias": torch.tensor(problem.bias)})
    asked = {"pp": LInfNormBoundedPerturbationFamily(0.04), "adversarial_example_objective": "feasibility"}
    for state in ("certified", "broken"):
        index = problem.states(0.04).index(state)
        image, label = torch.tensor(problem.images[index]), problem.labels[index]
        result = find_adversarial_example(module, image, label, invert_target_selection=True, **asked)
        assert result.witness_available == (state == "broken")
    for _ in range(2):  # the second call finds the first one's folder only if the export repeats exactly
        batch_find_untargeted_attack(
            module, (problem.levels, problem.labels), [index], save_path=tmp_path, **asked
        )
    (summary,) = tmp_path.glob("Linear*/summary.csv")
    assert len(summary.read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("wiring", "shape", "message"),
    [
        (lambda x, inner: inner(x) if (x > 0.999).all() else -inner(x), (4,), "depends on its input"),
        (lambda x, inner: inner(x + torch.rand_like(x)), (4,), "own scores"),
        (lambda x, inner: inner(x), (5,), "fails on inputs of shape 5"),
        (lambda x, inner: inner(x), (), "shape=images"),
    ],
)
def test_a_module_that_an_export_would_not_stand_for_is_refused(wiring, shape, message):
    with pytest.raises(InputError, match=message):
        load_model(Wired(wiring, nn.Linear(4, 2)), shape=shape)
