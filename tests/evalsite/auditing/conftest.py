"""Genuine bundles of tiny campaigns. Each is made once, and every test gets a copy of its own."""

import io
import shutil
from unittest import mock

import numpy as np
import pytest

from adjudication import adjudicating, answers, leases, managing
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.campaigns import from_file, lifecycle
from evalsite.campaigns.amending import candidate_import
from evalsite.campaigns.amending.attacks import add_attacks
from evalsite.campaigns.curves import requesting
from evalsite.campaigns.inputs import depositing, drafts
from evalsite.campaigns.jobs import leases as work_leases
from evalsite.campaigns.models import Role
from evalsite.workers import performing, runner
from solver.evaluation import Evaluation
from solver.evidence import Attempt, Findings, Outcome
from tests.evalsite.auditing.forging import Forgery
from tests.support import campaigns as bars
from tests.support import text
from tests.support.networks import dense_network
from tests.support.readers import LABEL, enlist, read_all, read_one, script

BRIGHT = [(bars.ACROSS, brightness / 10, bars.ACROSS) for brightness in range(10, 3, -1)]
GUARDED = """
system = { model = "bars.onnx", reject = { kind = "model", model = "detector.onnx", threshold = 0.9 } }
data = { inputs = "bars.npz" }
threat = { family = "linf", epsilon = 0.1 }
search = { diagnostics = false, max_passes = 50 }
"""


def verification(folder):
    """Its cases are in `bars.LINF_STATES`."""
    return bars.linf_campaign(None, claim={"epsilon": 0.05, "accuracy": 0.9})


def random_defence(folder):
    """Its rejection limit is calibrated on the last two examples."""
    system = {
        "stages": [{"kind": "noise", "sigma": 0.05}],
        "reject": {"kind": "confidence", "false_alarm_rate": 0},
    }
    search = {"diagnostics": False, "selection_draws": 20, "attacks": [{"kind": "pgd", "steps": 5}]}
    cases = [*bars.LINF_CASES[:3], (bars.ACROSS, 0.0, bars.ACROSS), (bars.DOWN, 0.0, bars.DOWN)]
    data = {"classes": bars.CLASSES, "development": "3:5"}
    return bars.linf_campaign(
        None, cases=cases, data=data, system=system, failure={"draws": 100}, search=search
    )


def judged(folder):
    """Four of its six cases are drawn. One reader is excluded, and an adjudicator settles a dispute."""
    validity = {"disagreement": "majority", "judged_cases": 4, "sampled_cases": 1, "examples": [{"case": 6}]}
    data = {"classes": bars.CLASSES, "cases": "0:6"}
    campaign = bars.finish(bars.launch(None, bars.ROTATION_THREAT, BRIGHT, validity=validity, data=data))
    (careless, *team), (umpire,) = enlist(campaign, 5), enlist(campaign, 1, "umpire", Role.ADJUDICATOR)
    read_one(campaign, careless, bars.BLANK)
    managing.exclude(campaign.study, careless, None, "Answered at random.")
    with mock.patch("adjudication.drawing.is_time_for_control", return_value=True):
        assert read_one(campaign, team[0], script()).key.startswith("control")
    served = iter(lambda: read_one(campaign, team[0], script()), None)  # more controls may come at random
    disputed = next(item for item in served if item.key.isdecimal())
    read_all(campaign, team[1:], script(by_key={disputed.key: bars.BLANK}, candidates=LABEL))
    read_all(campaign, team)
    if lease := leases.next_lease(campaign.study, umpire):
        answers.record_answer(lease, bars.ACROSS)
        adjudicating.resolve(lease, bars.ACROSS, "It is still across.")
    return campaign


def edited_text(folder):
    model = depositing.add_model("classifier", text.save_classifier(folder / "classifier"), None)
    data = depositing.add_data("reviews.csv", text.table(text.ROWS[:1] + text.ROWS[4:7]), "", None, None)
    document = text.document(validity={"reads": 1, "sampled_cases": 0, "controls": 0, "mode": "paired"})
    campaign = bars.finish(lifecycle.launch(drafts.create_draft(document, model, data, None), None))
    read_all(campaign, enlist(campaign, 1))
    return campaign


def amended(folder):
    """A feeble search, then another tool's labelled candidates, more attacks and a sweep."""
    campaign = bars.linf_campaign(None, search={"methods": ["attack"], "max_passes": 1, "diagnostics": False})
    file = io.BytesIO()
    images = np.stack([bars.bar(bars.DOWN, 1.0), bars.bar(bars.ACROSS, 0.95)]).astype(np.float32) / 255
    np.savez(file, images=images, indexes=[0, 0], human_label=[bars.DOWN, bars.ACROSS])
    candidate_import.import_candidates(
        campaign, candidate_import.read_for(campaign, file), "theirs.npz", None
    )
    add_attacks(
        bars.finish(campaign), {"attacks": [{"kind": "pgd", "steps": 5}], "max_passes": None}, "More", None
    )
    requesting.start(campaign, requesting.Wish.read(bars.finish(campaign), "0.35"), None)
    return bars.finish(campaign)


def guarded(folder):
    """A second model, which is an attached file, rejects the brighter bars."""
    (folder / "detector.onnx").write_bytes(
        dense_network([np.full((1, 81), 1.0)], [np.full(1, -6)], (1, 9, 9))
    )
    (folder / "bars.onnx").write_bytes(bars.model_bytes())
    (folder / "bars.npz").write_bytes(bars.data_bytes(bars.LINF_CASES[:3]))
    (folder / "campaign.toml").write_text(GUARDED)
    return bars.finish(from_file.start_or_resume(folder / "campaign.toml"))


def cancelled(folder):
    campaign = bars.launch(None)
    lifecycle.cancel(campaign, None)
    return campaign


def half_done(folder):
    """Cancelled while the solver had yet to take up the cases that a feeble search left to it."""
    campaign, left = bars.launch(None, search={"diagnostics": False}), Attempt("pgd", Outcome.INCONCLUSIVE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Evaluation,
            "_search",
            lambda _, cases, __: [Findings(c.index, [left], unsettled=True) for c in cases],
        )
        for _ in range(campaign.jobs.count()):
            runner.run(work_leases.claim("far:1"))
    lifecycle.cancel(campaign, None)
    return campaign


MAKERS = {
    each.__name__: each
    for each in (verification, random_defence, judged, edited_text, amended, guarded, cancelled, half_done)
}


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("genuine")


@pytest.fixture
def genuine(db, shelf, tmp_path, monkeypatch):
    """From a maker's name to a fresh copy of its bundle."""
    monkeypatch.setattr(lifecycle, "wake_workers", lambda: None)

    def copy(name):
        if not (shelf / name).exists():
            performing._cached_plan.cache_clear()
            campaign = MAKERS[name](tmp_path)
            campaign.refresh_from_db()
            write_bundle(campaign, shelf / name)
        return shutil.copytree(shelf / name, tmp_path / name)

    return copy


@pytest.fixture
def forge(genuine):
    return lambda name: Forgery(genuine(name))
