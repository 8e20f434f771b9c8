"""Building what surrounds the model, and watching it work."""

import base64

import numpy as np
import pytest

from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from solver.encoding import Encoding
from tests.evalsite.setup.pages import Page, good_files, resubmit, submit, url
from tests.support import campaigns

NOISE = {"kind": "noise", "sigma": 0.25}


def preview(client, draft, **changes):
    values = Page(client.get(url("setup-system", draft))).values
    return client.post(url("setup-pipeline"), values | changes)


def shown(view):
    return Encoding.UINT8.from_bytes(base64.b64decode(view.picture.uri.partition(",")[2]))


def test_each_stage_is_shown_with_its_range(client, evaluator):
    stages = [{"kind": "quantize", "levels": 2}, {"kind": "normalize", "mean": [0.5], "std": [0.25]}]
    trace = preview(client, campaigns.make_draft(evaluator, system={"stages": stages})).context["traces"][0]
    assert [view.range for view in trace.views] == ["0 to 0.6", "0 to 1", "-2 to 2"]
    assert [view.is_stretched for view in trace.views] == [False, False, True]
    assert (shown(trace.views[2]) == campaigns.bar(campaigns.ACROSS, 1) / 255).all()
    assert (trace.answer.name, trace.answer.is_right) == ("across", True)


def test_the_answer_is_for_the_draw_that_is_shown(client, evaluator):
    draft = campaigns.make_draft(evaluator, system={"stages": [NOISE | {"sigma": 3}]})
    answers = set()
    for draw in range(6):
        trace = preview(client, draft, draw=draw).context["traces"][0]
        (image,) = shown(trace.views[1])
        across, down = image[campaigns.MIDDLE].sum(), image[:, campaigns.MIDDLE].sum()
        assert trace.answer.name == ("across" if across > down else "down")
        answers.add(trace.answer.name)
    assert len(answers) == 2


@pytest.mark.parametrize("levels", ["", "1", "many", "9" * 400])
def test_the_picture_stops_at_a_half_typed_stage(client, evaluator, levels):
    draft = campaigns.make_draft(evaluator, system={"stages": [NOISE, {"kind": "quantize"}]})
    page = preview(client, draft, **{"system.stages.1.levels": levels, "draw": levels, "seed": levels})
    trace = page.context["traces"][0]
    assert (len(trace.views), trace.answer is None) == ((2, True) if levels else (3, False))


def test_only_ones_own_files_are_previewed(client, draft, become):
    values = Page(client.get(url("setup-system", draft))).values
    become("auditor", draft)
    assert "base64" not in client.post(url("setup-pipeline"), values).text


def test_a_plain_model_leaves_the_pipeline_folded_until_it_is_asked_for(client, evaluator):
    assert 'id="pipeline">' in client.get(url("new")).text
    response = submit(client, url("new"), good_files() | {"save": "preview"})
    assert 'id="pipeline" open>' in client.get(response.url).text


def test_a_squeezer_is_calibrated_on_cases_set_aside_in_the_first_step(client, evaluator):
    page = submit(client, url("new"), {"system.reject": "squeeze"}, htmx=True)
    page = resubmit(client, page, {"system.reject.stage": "quantize"}, htmx=True)
    rule = {"system.reject.stage.levels": "2", "system.reject.false_alarm_rate": "0"}
    page = resubmit(client, page, rule | good_files())
    assert list(Page(page).errors) == ["data.development"]
    resubmit(client, page, {"data.development": "1, 5"})
    second_step = client.get(url("setup-threat", Campaign.objects.get()))
    assert Page(second_step).values["data.cases"] == ["0, 2:5"]
    review = client.get(resubmit(client, second_step).url)

    def probabilities(brightness):
        return np.exp([brightness, 0, -1]) / np.exp([brightness, 0, -1]).sum()

    assert f"more than {np.abs(probabilities(1) - probabilities(0.6)).sum():.4g}" in review.text


def test_rejections_are_counted_apart_and_never_as_right(client, evaluator):
    draft = campaigns.make_draft(evaluator, system={"reject": {"kind": "confidence", "threshold": 0.5}})
    page = client.get(url("setup-understood", draft))
    assert "50% clean accuracy" in page.text and "33.33% rejected" in page.text
    matrix = page.context["matrix"]
    assert matrix.columns[-1] == "rejected"
    assert [[cell.count for cell in row.cells] for row in matrix.rows[:2]] == [[2, 1, 0, 1], [0, 1, 0, 1]]
    assert "Rejected" in preview(client, draft, **{"system.reject.threshold": "0.9"}).text


def test_aggregation_goes_with_the_last_random_stage(client, evaluator):
    draft = campaigns.make_draft(evaluator, system={"stages": [NOISE]})
    submit(client, url("setup-system", draft), {"system.aggregate": "on", "system.aggregate.draws": "3"})
    assert drafts.protocol_of(Campaign.objects.get()).system.aggregate.draws == 3
    resubmit(client, submit(client, url("setup-system", draft), {"system.stages:remove": "0"}, htmx=True))
    assert drafts.protocol_of(Campaign.objects.get()).system.aggregate is None
