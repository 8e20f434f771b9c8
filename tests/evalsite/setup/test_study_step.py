import html
import re

import numpy as np
import pytest

from adjudication.models import Unblinding
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from solver.campaign_file import read_campaign_file
from solver.encoding import content_hash
from solver.statistics.sampling import Sample, sampled_accuracy
from tests.evalsite.pages.looking import words
from tests.evalsite.setup.pages import Page, resubmit, submit, upload, url
from tests.support import campaigns, readers

HOSTILE = "</textarea><script>alert(1)</script>"
EXAMPLES = [(number % 2, (255 - number) / 255, number % 2) for number in range(130)]
DESIGN = {
    "validity.mode": "paired",
    "validity.instructions": f"Look twice.\r\n\r\n{HOSTILE}",
    "validity.expertise": "Radiology",
    "validity.reads": "3",
    "validity.disagreement": "unanimity",
    "validity.unusable": "uncertain",
    "validity.controls": "0.2",
    "validity.training": "4",
    "validity.qualification": "0.75",
    "validity.judged_cases": "20",
    "validity.examples": ["104"],
    "validity.examples:note:104": f'"{HOSTILE}',
}


@pytest.fixture
def draft(evaluator):
    data = {"classes": campaigns.CLASSES, "cases": "0:100"}
    return campaigns.make_draft(evaluator, campaigns.ROTATION_THREAT, EXAMPLES, data=data)


def saved(draft):
    return drafts.protocol_of(Campaign.objects.get(pk=draft.pk)).validity


def needs(client, draft, changes):
    values = Page(client.get(url("setup-study", draft))).values
    return client.post(url("setup-needs", draft), values | changes)


def test_there_is_no_such_step_when_nobody_judges(client, evaluator):
    draft = campaigns.make_draft(evaluator)
    assert client.get(url("setup-study", draft)).url == url("setup-review", draft)
    for name in ("setup-threat", "setup-review"):
        page = words(client.get(url(name, draft)))
        assert "Study design" not in page and "What the study needs" not in page


def test_the_defaults_pass_through_unchanged(client, draft):
    before = saved(draft)
    assert submit(client, url("setup-threat", draft)).url == url("setup-study", draft)
    assert submit(client, url("setup-study", draft)).url == url("setup-review", draft)
    assert saved(draft) == before


def test_a_design_is_saved_described_and_outlasts_the_earlier_step(client, draft):
    submit(client, url("setup-study", draft), DESIGN)
    submit(client, url("setup-threat", draft))
    assert saved(draft).instructions == f"Look twice.\n\n{HOSTILE}"
    review = client.get(url("setup-review", draft))
    for said in (
        "beside its original",
        "A random sample of 20 contested cases",
        "3 readers for each item. All must agree.",
        "leaves its case contested",
        "with 1 example. Readers must confirm: “Radiology”",
        "4 training items, with a pass mark of 75%. 20% of each",
        "What the study needs",
    ):
        assert said in words(review)
    assert "<script>alert" not in review.text + client.get(url("setup-study", draft)).text


def test_a_design_survives_export_import_and_the_form(client, draft):
    submit(client, url("setup-study", draft), DESIGN)
    file = client.get(url("export", draft)).content
    client.post(url("import"), {"file": upload("campaign.toml", file)})
    copy = Campaign.objects.latest("pk")
    assert submit(client, url("setup-study", copy)).url == url("setup-review", copy)
    assert copy != draft
    assert read_campaign_file(client.get(url("export", copy)).content) == read_campaign_file(file)
    assert read_campaign_file(file).validity.examples == saved(draft).examples


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        ("validity.reads", "9", "less than or equal to 5"),
        ("validity.training", "31", "the data has 30"),
        ("validity.examples", "7", "held-out case"),
        ("validity.examples", "seven", "whole number"),
    ],
)
def test_a_mistake_stands_beside_its_field(client, draft, place, value, said):
    page = Page(submit(client, url("setup-study", draft), {place: value, "validity.expertise": "Kept"}))
    assert said in page.errors[place]
    assert page.values["validity.expertise"] == ["Kept"]
    assert Campaign.objects.get().draft == draft.draft
    assert not Unblinding.objects.exists()


def test_examples_are_picked_by_looking_at_spare_ones(client, draft):
    page = client.get(url("setup-study", draft))
    assert not Unblinding.objects.exists()
    page = resubmit(client, page, {"spares:page": "2", "spares:class": "1"}, htmx=True)
    assert [spare.index for spare in page.context["spares"]] == [125, 127, 129]
    shown = {content_hash(campaigns.bar(*EXAMPLES[index][:2]) / np.float32(255)) for index in (125, 127, 129)}
    assert set(Unblinding.objects.values_list("source", flat=True)) == shown
    for action, index in (("add", "125"), ("add", "129"), ("add", "129"), ("remove", "125")):
        page = resubmit(client, page, {f"validity.examples:{action}": index}, htmx=True)
    resubmit(client, page, {"validity.examples:note:129": "Upright"})
    assert [(each.case, each.note) for each in saved(draft).examples] == [(129, "Upright")]


def test_an_example_that_became_a_case_is_put_right_in_this_step(client, draft):
    submit(client, url("setup-study", draft), DESIGN)
    assert submit(client, url("setup-threat", draft), {"data.cases": "0:110"}).url == url(
        "setup-study", draft
    )
    assert url("setup-study", draft) in client.get(url("setup-review", draft), follow=True).context["fix"].url


def test_the_forecast_counts_originals_extra_reads_controls_and_training(client, draft):
    changes = {"validity.judged_cases": "20", "validity.sampled_cases": "0", "validity.controls": "0.2"}
    response = needs(client, draft, changes | {"validity.training": "5"})
    guess = response.context["forecast"].guesses[-1]
    # 20 failures and their originals, read two or three times; a fifth are controls; four or six people train.
    assert (guess.contested, guess.needs.least_reads, guess.needs.most_reads) == (60, 100 + 20, 150 + 30)
    low, high = sampled_accuracy(Sample(100, 100, 60, drawn=20, broken=9, open=2)).interval
    assert f"60 120-180 8 min {100 * (high - low):.1f} points" in cells(response)


def cells(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).replace("\N{EN DASH}", "-").split())


def test_a_small_team_is_warned_and_offered_ways_out(client, draft):
    readers.enlist(draft, 3)
    page = words(needs(client, draft, {}))
    assert "4 to 6 readers" in page and "The team is too small: it has 3 readers" in page
    assert "use paired comparison (at least 2 readers)" in page and "one reader for each item" in page
    assert "which is enough." in words(needs(client, draft, {"validity.mode": "paired"}))
    assert "No figures yet" in words(needs(client, draft, {"validity.reads": "many"}))
