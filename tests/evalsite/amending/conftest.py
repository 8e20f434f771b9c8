import pytest

from evalsite.campaigns import from_file
from evalsite.workers import runner
from solver.evaluation import Evaluation
from solver.evidence import Attempt, Findings, Outcome
from tests.support.linear import LinearProblem


@pytest.fixture
def problem():
    return LinearProblem.random(count=16)


@pytest.fixture
def finish(db, problem, tmp_path):
    """Runs a campaign on the problem to its end."""

    def run(**settings):
        campaign = from_file.start_or_resume(problem.write(tmp_path, **settings))
        runner.drain("far:1")
        campaign.refresh_from_db()
        return campaign

    return run


@pytest.fixture
def timed_out(finish, monkeypatch):
    """A finished campaign in which every search ran out of time."""
    with monkeypatch.context() as patch:
        out_of_time = [Attempt("mip", Outcome.TIMEOUT, objective="feasibility", status="TIME_LIMIT")]
        patch.setattr(
            Evaluation, "_search", lambda _, cases, __: [Findings(each.index, out_of_time) for each in cases]
        )
        return finish(more="[search]\ntime_limit = 3")
