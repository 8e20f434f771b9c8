import pytest

from tests.evalsite.pages.conftest import (  # noqa: F401
    administrator,
    auditor,
    evaluator,
    finished,
    outsider,
    reader,
    rotated,
    running,
    staff,
)
from tests.support import campaigns


@pytest.fixture
def noisy(evaluator, staff):  # noqa: F811
    """One faint bar, which an attack breaks, behind noise and a rejection rule."""
    system = {
        "stages": [{"kind": "noise", "sigma": 0.02}, {"kind": "quantize", "levels": 256}],
        "reject": {"kind": "confidence", "threshold": 0.1},
    }
    search = {"diagnostics": False, "max_passes": 300, "selection_draws": 20}
    options = {"system": system, "failure": {"draws": 60}, "search": search}
    return staff(campaigns.linf_campaign(evaluator.user, cases=[(0, 0.1, 0)], **options))
