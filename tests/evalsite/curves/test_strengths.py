import pytest

from evalsite.campaigns.amending import regeneration
from evalsite.campaigns.curves import requesting
from evalsite.campaigns.figures.curves import curves_of
from evalsite.campaigns.models import StrengthTotals
from solver.errors import InputError
from tests.support import campaigns, readers

pytestmark = pytest.mark.django_db


def by_angle(curve):
    return [(each["low"], each["tried"], each["failed"]) for each in curve["series"][0]["bins"]]


def rising(curve, state):
    """The first strength at which any case is in this state, and how many are in the end."""
    found = [point for point in curve["points"] if point[state]]
    return (found[0]["strength"], found[-1][state]) if found else None


def test_unsaved_failures_are_counted_once_however_often_they_are_regenerated():
    campaign = campaigns.rotation_campaign(None, reads=1, search={"keep": 1, "sample": 0})
    before = curves_of(campaign)
    assert before["accuracy"] is None
    assert by_angle(before["strength"]) == [(0, 2, 0), (30, 2, 0), (60, 2, 2), (90, 2, 2)]
    assert (rising(before["strength"], "contested"), rising(before["strength"], "broken")) == ((0.7, 2), None)
    assert "merely failing" in " ".join(before["strength"]["notes"])

    (reader,) = readers.enlist(campaign, 1)
    campaigns.judge_all(campaign, reader, campaigns.ACROSS)
    assert regeneration.start(campaign, None)
    after = curves_of(campaigns.finish(campaign))["strength"]
    assert by_angle(after) == by_angle(before["strength"])
    assert (rising(after, "broken"), rising(after, "contested")) == ((0.7, 1), (1.0, 1))

    StrengthTotals.objects.all().delete()
    assert curves_of(campaign)["strength"] == after
    with pytest.raises(InputError, match="Only a norm ball"):
        requesting.Wish.read(campaign)
