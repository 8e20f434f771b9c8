import numpy as np
import pytest

from evalsite.campaigns.setup.pictures import contact_sheet, picture
from solver.evidence import Case
from solver.threats.semantic import Semantic
from tests.evalsite.setup.pages import Page, submit, url

SAMPLES = [Case(index, 0, np.full((1, 4, 4), 0.4 + index / 5, np.float32)) for index in range(2)]


def test_it_shows_the_composition_and_each_transform_alone():
    brighter = {"kind": "brightness", "amount": [0, 0.2]}
    threat = Semantic(transforms=[brighter, brighter], within={"epsilon": 0.3})
    together, first, _ = contact_sheet(threat, SAMPLES)
    assert [[each.caption, each.is_feasible] for each in together.strips[1]] == [
        ["Original", True],
        ["brightness +0.2; brightness +0.2", False],
    ]
    assert first.strips[0][1] == picture("brightness +0.2", SAMPLES[0].original + 0.2)


@pytest.mark.parametrize("epsilon", ["1", "0"])
def test_the_page_marks_what_is_outside_the_ball(client, draft, epsilon):
    values = Page(submit(client, url("setup-threat", draft), {"threat": "semantic"}, htmx=True)).values
    within = {"threat.within": "on", "threat.within.norm": "linf", "threat.within.epsilon": epsilon}
    text = client.post(url("setup-preview", draft), values | within).text
    assert "All together" in text
    assert ("Outside the norm ball" in text) == (epsilon == "0")
