import copy
import re
from html import unescape

import pytest

from evalsite.audit.reporting import gathering, rendering
from evalsite.audit.reporting.document import document_from
from tests.evalsite.findings.conftest import eventful  # noqa: F401
from tests.evalsite.pages.conftest import (  # noqa: F401
    auditor,
    evaluator,
    finished,
    outsider,
    reader,
    rotated,
    running,
    staff,
)


def text_of(page):
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]*>", "", page, flags=re.DOTALL)).split())


@pytest.fixture
def rewritten(finished):  # noqa: F811
    """The finished campaign's report as it would read with other facts."""
    document = gathering.figures(finished)

    def write(**facts):
        changed = copy.deepcopy(document) | facts
        changed["frozen"] = {"sampled": None} | changed["frozen"]
        return rendering.html_of(document_from(changed, finished.protocol), finished.protocol)

    return write
