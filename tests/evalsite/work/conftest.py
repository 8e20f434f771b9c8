import pytest

from evalsite.campaigns import from_file
from tests.support.linear import LinearProblem


@pytest.fixture
def problem():
    return LinearProblem.random()


@pytest.fixture
def campaign(transactional_db, problem, tmp_path):
    """Launched, with no job claimed yet."""
    return from_file.start_or_resume(problem.write(tmp_path))
