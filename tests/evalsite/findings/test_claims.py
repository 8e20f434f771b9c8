from dataclasses import replace

import pytest

from evalsite.campaigns.deriving.study.accuracy import Group, Place, judged_accuracy
from evalsite.campaigns.figures import claims
from evalsite.campaigns.figures.results import results_of
from solver.states import State
from tests.support import campaigns as bars

WORKED_EXAMPLE = {
    Group(Place.DRAWN, "correct", State.BROKEN): 60,
    Group(Place.DRAWN, "correct", State.CONTESTED): 10,
    Group(Place.DRAWN, "correct", State.UNBROKEN): 30,
    Group(Place.UNDRAWN, "correct", State.CONTESTED): 200,
    Group(Place.OUTSIDE, "correct", State.UNBROKEN): 600,
    Group(Place.OUTSIDE, "wrong", State.CLEAN_FAILURE): 100,
}


@pytest.mark.parametrize(("claimed", "refuted"), [(0.78, True), (0.77, False)])
def test_a_sample_refutes_only_a_claim_above_its_upper_limit(admin_user, claimed, refuted):
    """That limit is 77.8% beyond the test set."""
    campaign = bars.launch(admin_user, bars.ROTATION_THREAT, claim={"accuracy": claimed})
    results = replace(results_of(campaign), sampled=judged_accuracy(WORKED_EXAMPLE).sampled)
    assert (claims.answer_of(campaign, results).ruling == "refuted") is refuted
