import pytest

from tests.evalsite.artifacts.conftest import (  # noqa: F401
    folder,
    use_storage,
)
from tests.evalsite.pages.conftest import (  # noqa: F401
    administrator,
    auditor,
    evaluator,
    finished,
    reader,
    rotated,
    running,
    staff,
)


@pytest.fixture
def own_store(folder):  # noqa: F811
    """An empty one, for tests that remove or damage files."""
