import io

import numpy as np
import pytest

from adjudication.append_only import AppendOnlyError
from evalsite.audit.reporting import gathering
from evalsite.campaigns.amending import candidate_import
from evalsite.campaigns.models import ImportedLabel
from solver.errors import InputError
from solver.evaluation import Evaluation
from solver.evidence import Findings
from tests.evalsite.amending.test_candidates import IMAGES
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns as bars
from tests.support.bundles import candidate_rows
from tests.support.campaigns import ACROSS, DOWN

HARMLESS, WITNESS = IMAGES[:2]


@pytest.fixture
def unbroken(run, monkeypatch):
    """Finishes a campaign of one case by a search that finds nothing."""
    monkeypatch.setattr(
        Evaluation, "_search", lambda _, cases, __: [Findings(each.index, []) for each in cases]
    )
    return lambda oracle="assumed": run(bars.LINF_THREAT, bars.LINF_CASES[2:3], {"oracle": oracle})


def bring(campaign, images=(WITNESS,), **arrays):
    file = io.BytesIO()
    np.savez(file, images=np.stack(images), indexes=[0] * len(images), **arrays)
    amendment = candidate_import.import_candidates(
        campaign, candidate_import.read_for(campaign, file), "theirs.npz", None
    )
    bars.finish(campaign)
    return amendment


@pytest.mark.parametrize(
    ("oracle", "label", "state", "outcome"),
    [
        ("assumed", ACROSS, "broken", "kept_failed"),
        ("assumed", "Down", "unbroken", "changed_followed"),
        ("assumed", 2.0, "unbroken", "changed_not_followed"),
        ("assumed", "Cannot tell", "contested", "uncertain"),
        ("human", "unusable", "unbroken", "unusable_answered"),
        ("human", "0", "broken", "kept_failed"),
        ("rule", "down", "unbroken", "changed_followed"),
        ("rule", "across", "broken", "kept_failed"),
    ],
)
def test_a_label_decides_under_every_oracle_and_needs_no_reader(unbroken, oracle, label, state, outcome):
    campaign = unbroken(oracle)
    bring(campaign, human_label=[label])
    (row,), funnel = candidate_rows(campaign), gathering.figures(campaign)["funnel"]
    assert (campaign.cases.get().state, row["outcome"]) == (state, outcome)
    assert row["verdict_source"] == "collected_elsewhere"
    assert (funnel["judged"], funnel["assumed"], funnel["failing"]) == (1, 0, state == "broken")
    assert not (campaign.study and campaign.study.items.exists())


def test_a_later_label_supersedes_and_the_earlier_is_kept(unbroken, admin_client):
    campaign = unbroken()
    for label, state in [("", "broken"), ("down", "unbroken"), ("across", "broken")]:
        assert bring(campaign, human_label=[label]) and campaign.cases.get().state == state
    assert bring(campaign, human_label=[ACROSS]) is None
    assert [each.answer for each in ImportedLabel.objects.all()] == [DOWN, ACROSS]
    with pytest.raises(AppendOnlyError):
        ImportedLabel.objects.update(answer=DOWN)
    for page in (url("result", campaign), url("validity", campaign), url("case", campaign, 0)):
        assert "collected elsewhere" in words(admin_client.get(page))


def test_readers_here_outrank_a_label_from_elsewhere(unbroken, read):
    campaign = unbroken("human")
    bring(campaign)
    read(campaign, ACROSS)
    bring(campaign, human_label=[DOWN])
    assert campaign.cases.get().state == "broken"


def test_several_candidates_of_one_index_each_have_their_own_label(unbroken):
    campaign = unbroken()
    bring(campaign, [np.stack([HARMLESS, WITNESS])], human_label=[[ACROSS, DOWN]])
    assert [row["outcome"] for row in candidate_rows(campaign)] == ["kept_right", "changed_followed"]


@pytest.mark.parametrize(
    ("labels", "reason"),
    [([0, 3], "from 0 to 2"), ([0, -1], "from 0 to 2"), (["up", ""], '"up"'), ([0, 1], "repeats")],
)
def test_labels_that_cannot_be_understood_change_nothing(unbroken, labels, reason):
    campaign = unbroken()
    with pytest.raises(InputError, match=reason):
        bring(campaign, [WITNESS, WITNESS], human_label=labels)
    assert not campaign.amendments.exists()
