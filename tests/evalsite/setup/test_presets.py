import numpy as np
import pytest

from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import estimate
from solver.selection import select_cases
from tests.evalsite.setup.pages import Page, npz, submit, url
from tests.support import campaigns
from tests.support.networks import dense_network

JPEG = {"stages": [{"kind": "jpeg"}]}


def begun(by, model=None, data=None, **sections):
    """A draft as the first step leaves it."""
    model_file = depositing.add_model("m.onnx", model or campaigns.model_bytes(), by)
    data_file = depositing.add_data("d.npz", data or campaigns.data_bytes(campaigns.LINF_CASES), "", None, by)
    return drafts.create_draft(sections, model_file, data_file, by)


def choose(client, draft, preset, count=6, epsilon="0.1"):
    values = {"preset": preset, "count": count, "epsilon": epsilon}
    return client.post(url("setup-choose", draft), values, headers={"HX-Request": "true"})


def saved():
    return drafts.protocol_of(Campaign.objects.get())


def test_the_proof_preset_gives_the_known_states(client, evaluator):
    draft = begun(evaluator)
    page = choose(client, draft, "prove")
    assert page.context["estimate"].proving_seconds == 6 * 5 and "whole time limit" in page.text
    client.post(url("launch", draft), Page(page).values)
    states = campaigns.finish(draft).cases.order_by("index").values_list("state", flat=True)
    assert list(states) == campaigns.LINF_STATES


def test_each_preset_that_does_not_fit_says_why_and_is_refused(client, evaluator):
    draft = begun(evaluator, system=JPEG)
    offers = {
        offer.title: offer.obstacle for offer in client.get(url("setup-choose", draft)).context["offers"]
    }
    assert "jpeg stage" in offers.pop("Prove small pixel changes") and "for texts" in offers.pop("Text edits")
    assert offers == {"Attack my defence": "", "Rotations and lighting": ""}
    for preset in ("prove", "text", "other"):
        assert url("launch", draft) not in choose(client, draft, preset).text
    assert "threat" not in Campaign.objects.get().draft


def test_a_chosen_proof_lapses_when_a_defence_is_added(client, evaluator):
    draft = begun(evaluator)
    choose(client, draft, "prove")
    assert url("launch", draft) in client.get(url("setup", draft), follow=True).text
    Campaign.objects.update(draft=Campaign.objects.get().draft | {"system": JPEG})
    assert url("launch", draft) not in client.get(url("setup", draft), follow=True).text


def test_transforms_go_to_people_whatever_was_assumed_before(client, evaluator):
    draft = begun(evaluator, threat=campaigns.LINF_THREAT, validity={"oracle": "assumed"})
    assert "replaces its threat" in client.get(url("setup-choose", draft)).text
    text = choose(client, draft, "transforms", epsilon="not used").text
    assert saved().oracle == "human" and "4 to 6 readers" in text and "name the classes" in text


@pytest.mark.parametrize(
    ("mistake", "advice"), [({"epsilon": "8"}, "8/255"), ({"epsilon": ""}, "pixel"), ({"count": 0}, "cases")]
)
def test_a_mistake_is_named_and_leaves_nothing_to_launch(client, evaluator, mistake, advice):
    draft = begun(evaluator)
    choose(client, draft, "prove")
    text = choose(client, draft, "prove", **mistake).text
    assert advice in text and url("launch", draft) not in text
    assert (saved().threat.epsilon, saved().data.cases) == (0.1, "0:6")


def test_all_settings_start_from_the_preset(client, evaluator):
    draft = begun(evaluator)
    choose(client, draft, "attack", count=4, epsilon="2/255")
    chosen = saved().document()
    submit(client, url("setup-threat", draft))
    assert saved().document() == chosen


def test_data_that_is_sorted_by_class_is_sampled_throughout(client, evaluator):
    cases = [(direction, 1.0, direction) for direction in (0, 1) for _ in range(100)]
    choose(client, begun(evaluator, data=campaigns.data_bytes(cases)), "prove", count=40)
    indexes = np.array(select_cases(saved().data.cases, None, 200))
    assert len(indexes) == 40 and 12 <= (indexes < 100).sum() <= 28


def test_a_missing_normalisation_is_noticed_even_with_three_cases(client, evaluator):
    random = np.random.default_rng(0)
    weights, images = random.normal(size=(3, 16)) + np.c_[[1, 0, 0]], random.random((200, 4, 4), np.float32)
    labels = ((images.reshape(200, 16) - 0.5) @ weights.T).argmax(axis=1)
    draft = begun(evaluator, dense_network([weights], [np.zeros(3)]), npz(images=images, labels=labels))
    assert "Use one normalize stage" in client.get(url("setup-understood", draft)).text
    page = choose(client, draft, "prove", count=3)
    assert "Use one normalize stage" in page.text
    client.post(url("launch", draft), Page(page).values)
    assert Campaign.objects.get().is_draft
    client.post(url("launch", draft), {"reviewed": page.context["protocol_sha256"]})
    (warning,) = [found for found in Campaign.objects.get().preflight if found["level"] != "ok"]
    assert "Use one normalize stage" in warning["message"]


def test_numbers_typed_before_a_test_is_chosen_are_no_mistake(client, evaluator):
    text = choose(client, begun(evaluator), "").text
    assert "Choose a test" in text and "notice error" not in text


def test_the_estimate_counts_a_grid_and_respects_the_time_limit(evaluator):
    def seconds(answer, workers=1, **search):
        plan = drafts.plan(campaigns.make_draft(evaluator, campaigns.ROTATION_THREAT, search=search))
        return estimate.seconds_for(plan, answer, workers) - estimate.START_SECONDS

    assert seconds(1) == pytest.approx(6 * 4, rel=0.01)
    assert seconds(1, workers=3) == pytest.approx(2 * 4, rel=0.01)
    assert seconds(1000, time_limit=7) == pytest.approx(6 * 7)


def test_a_hundred_cases_give_the_published_interval():
    # Tables give 39.8% to 60.2% for 50 of 100.
    assert estimate.Estimate(1, 1, 100).points == pytest.approx(10.2, abs=0.05)
