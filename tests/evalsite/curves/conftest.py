import pytest

from evalsite.campaigns import from_file
from tests.support.campaigns import finish
from tests.support.linear import LinearProblem


@pytest.fixture
def problem():
    return LinearProblem.random(count=10)


@pytest.fixture
def linear(db, problem, tmp_path):
    """Runs a campaign on the problem to its end."""
    return lambda **settings: finish(from_file.start_or_resume(problem.write(tmp_path, **settings)))
