"""Examples, training items and controls, and the picture that readers see of a float32 witness."""

import json

import pytest

from evalsite.campaigns import lifecycle
from evalsite.campaigns.bridge.opening import NO_SPARES
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.models import Candidate
from solver.encoding import as_text, content_hash, from_levels
from solver.errors import InputError
from solver.evidence import Case
from tests.support import campaigns as bars
from tests.support import text
from tests.support.campaigns import ACROSS, DOWN, MIDDLE
from tests.support.readers import grey_levels

# The last is a copy of the first.
DATA = [(number % 2, 1 - number / 50, number % 2) for number in range(20)] + [(ACROSS, 1.0, ACROSS)]
SOURCES = [content_hash(from_levels(bars.bar(direction, brightness))) for direction, brightness, _ in DATA]
GRID = {"methods": ["grid"], "sample": 4}


def draft_of(
    by, validity, threat=bars.ROTATION_THREAT, examples=DATA, search=GRID, held_out=None, development=None
):
    draft = bars.make_draft(by, threat, examples, validity={"sampled_cases": 0} | validity, search=search)
    draft.draft["data"] |= {"cases": held_out, "development": development}
    draft.save()
    return draft


def finished(by, *arguments, **options):
    return bars.finish(lifecycle.launch(draft_of(by, *arguments, **options), by))


def controls_of(campaign):
    return campaign.study.items.filter(purpose="control")


def lead_of(item, label):
    """How far the bars' model puts the label ahead, on the picture that readers get."""
    image = grey_levels(item.stimulus)
    return (image[MIDDLE].sum() - image[:, MIDDLE].sum()) * (1 if label == ACROSS else -1)


def test_the_study_has_the_whole_design_and_shows_nothing_twice(admin_user):
    design = {"instructions": "Look.", "expertise": "Bars", "examples": [{"case": 9, "note": "Upright"}]}
    design |= {"reads": 3, "disagreement": "majority", "training": 2, "qualification": 0.5, "controls": 0.5}
    campaign = finished(admin_user, design, held_out="0:4", development="4:6")
    study, edition = campaign.study, campaign.study.edition
    assert (study.reads, study.rule, study.qualification, study.controls) == (3, "majority", 0.5, 0.5)
    assert (edition.instructions, edition.expertise) == ("Look.", "Bars")
    assert [(each["source"], each["answer"], each["note"]) for each in edition.examples] == [
        (SOURCES[9], DOWN, "Upright")
    ]
    assert set(study.items.filter(purpose="training").values_list("source", "expected")) == {
        (SOURCES[4], ACROSS),
        (SOURCES[5], DOWN),
    }
    controls = {SOURCES.index(item.source): item for item in controls_of(campaign)}
    assert len(controls) == 8 and not controls.keys() & {0, 1, 2, 3, 4, 5, 9}
    decoys = {index: item for index, item in controls.items() if item.expected is None}
    assert len(decoys) == 4 and all(
        item.expected == index % 2 for index, item in controls.items() if index not in decoys
    )
    for index, item in decoys.items():
        assert 0 < lead_of(item, index % 2) < 8 * round(255 * DATA[index][1])
    assert not campaign.notices


@pytest.mark.parametrize(
    ("design", "place", "words"),
    [
        ({"examples": [{"case": 5}, {"case": 2}]}, "validity.examples.1.case", "held-out"),
        ({"examples": [{"case": 20}]}, "validity.examples.0.case", "copy"),
        ({"examples": [{"case": 21}]}, "validity.examples.0.case", "no example 21"),
        ({"training": 17}, "validity.training", "has 16"),
    ],
)
def test_what_would_give_a_case_away_stops_the_launch(admin_user, design, place, words):
    draft = draft_of(admin_user, design, held_out="0:4")
    with pytest.raises(InputError, match=words) as raised:
        lifecycle.launch(draft, admin_user)
    draft.refresh_from_db()
    assert raised.value.place == place and draft.is_draft and draft.study is None


def test_the_cases_of_another_study_are_not_spare(admin_user):
    lifecycle.launch(draft_of(admin_user, {"controls": 0}, held_out="4:19"), admin_user)
    with pytest.raises(InputError, match="has 1\\."):
        lifecycle.launch(draft_of(admin_user, {"training": 2}, held_out="0:4"), admin_user)


def test_with_nothing_to_spare_only_cases_that_cannot_be_judged_serve(admin_user):
    campaign = finished(admin_user, {"controls": 0.5}, examples=bars.ROTATION_CASES)
    assert campaign.notices == [NO_SPARES]
    assert [item.source for item in controls_of(campaign)] == [
        campaign.cases.get(state="clean_failure").source
    ]


def test_undrawn_cases_give_controls_and_decoys(admin_user):
    campaign = finished(admin_user, {"controls": 0.5, "judged_cases": 2}, examples=DATA[:8])
    controls = controls_of(campaign)
    assert (controls.count(), controls.filter(expected=None).count()) == (4, 2)
    assert not campaign.cases.filter(drawn=True, source__in=controls.values("source")).exists()


def test_a_decoy_in_a_ball_is_as_noisy_as_a_witness(admin_user):
    examples, design = [(ACROSS, 0.12, ACROSS), *DATA[:3]], {"oracle": "human", "controls": 0.5}
    campaign = finished(admin_user, design, bars.LINF_THREAT, examples, {"methods": ["verify"]}, held_out="0")
    decoy = controls_of(campaign).get(expected=None)
    direction, brightness, label = DATA[SOURCES.index(decoy.source)]
    change = grey_levels(decoy.stimulus) - bars.bar(direction, brightness)[0]
    assert 25 <= abs(change).max() <= 26 and lead_of(decoy, label) > 0
    assert Candidate.objects.get(failing=True).fails_as_shown is True


@pytest.mark.parametrize(("excess", "as_shown"), [(0.2, False), (0.8, True)])
@pytest.mark.parametrize("stages", [[], [{"kind": "noise", "sigma": 1e-6}]])
def test_a_float_witness_may_fail_only_before_it_is_rounded(admin_user, stages, excess, as_shown):
    """The column is brighter than the row by `excess` of a level, in all. A tie goes to the row."""
    sections = {"validity": {"oracle": "human"}, "system": {"stages": stages}, "failure": {"draws": 40}}
    draft = bars.make_draft(admin_user, bars.LINF_THREAT, bars.LINF_CASES[2:3], **sections)
    referee, case = (
        drafts.plan(draft).evaluation.referee,
        Case(0, ACROSS, from_levels(bars.bar(ACROSS, 0.12))),
    )
    image = case.original.copy()
    image[0, MIDDLE] = image[0, :, MIDDLE] = 15 / 255
    image[0, 0, MIDDLE] += excess / 255
    found = referee.submit(case, image)
    found = referee.measure(case, found) if stages else found
    assert (found.is_witness, found.fails_as_shown) == (True, as_shown)
    assert found.cost.forward == (200 + 2 * 40 if stages else 2)


def test_a_text_decoy_is_an_edit_that_the_classifier_withstands(admin_user, tmp_path):
    model = depositing.add_model("classifier", text.save_classifier(tmp_path), admin_user)
    data = depositing.add_data("reviews.csv", text.table(), "", None, admin_user)
    document = text.document(validity={"controls": 0.5})
    document["data"]["cases"] = "0:2"
    campaign = bars.finish(
        lifecycle.launch(drafts.create_draft(document, model, data, admin_user), admin_user)
    )
    originals = {content_hash(as_text(words)): words for words, _ in text.ROWS}
    decoys = controls_of(campaign).filter(expected=None)
    assert decoys
    for item in decoys:
        shown, original = json.loads(bytes(item.stimulus.content)), originals[item.source]
        assert shown != original and (text.score(shown) > 0) == (text.score(original) > 0)
