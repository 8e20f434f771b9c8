import pytest

from evalsite.audit.bundles.exporting.writing import write_bundle
from tests.evalsite.findings.conftest import eventful  # noqa: F401
from tests.evalsite.pages.conftest import administrator, auditor, evaluator, outsider, reader  # noqa: F401
from tests.support import campaigns as bars


@pytest.fixture
def verified(evaluator):  # noqa: F811
    """Cases 1 to 4 of six, so that a case's index is not its row, and one development case."""
    data = {"classes": bars.CLASSES, "cases": "1:5", "development": "5:6"}
    search = {"methods": ["verify"], "diagnostics": False}
    return bars.linf_campaign(evaluator.user, data=data, search=search)


@pytest.fixture
def written(tmp_path):
    def write(campaign, name="bundle"):
        write_bundle(campaign, tmp_path / name)
        return tmp_path / name

    return write
