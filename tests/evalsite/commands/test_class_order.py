"""Labels that are names, for a model that has none."""

import numpy as np
import pytest

from evalsite.campaigns.from_file import start_or_resume
from solver.errors import InputError
from tests.support.campaigns import ACROSS, DOWN, bar, model_bytes

pytestmark = pytest.mark.django_db

CAMPAIGN = """
name = "Bars"
system = { model = "model.onnx" }
data = { inputs = "data.npz" }
threat = { family = "linf", epsilon = 0.01 }
search = { methods = ["attack"] }
"""
IMAGES = [bar(ACROSS, 1), bar(DOWN, 1), bar(DOWN, 0)]
"""The model takes the last for the first."""


def campaign_file(folder, names, copies):
    (folder / "model.onnx").write_bytes(model_bytes())
    np.savez(folder / "data.npz", images=IMAGES * copies, labels=names * copies)
    (folder / "campaign.toml").write_text(CAMPAIGN)
    return folder / "campaign.toml"


def test_sorted_names_are_recorded_if_the_model_confirms_them(tmp_path):
    path = campaign_file(tmp_path, ["Level", "erect", "none"], 10)
    with np.load(tmp_path / "data.npz") as saved:
        images, labels = saved["images"][:-1], saved["labels"][:-1]
    np.savez(tmp_path / "data.npz", images=images, labels=labels)
    campaign = start_or_resume(path)
    assert campaign.protocol.data.classes == ("Level", "erect", "none")
    assert start_or_resume(path) == campaign


@pytest.mark.parametrize(("names", "copies"), [("bac", 10), ("abc", 1), ("abc", 10)])
def test_an_order_that_is_wrong_or_may_be_luck_or_has_an_equal_is_asked_for(tmp_path, names, copies):
    with pytest.raises(InputError, match=r"data\.classes"):
        start_or_resume(campaign_file(tmp_path, list(names), copies))
