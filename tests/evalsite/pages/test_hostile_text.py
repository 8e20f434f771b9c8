import re

from django.utils.html import escape

from evalsite.campaigns import members
from evalsite.campaigns.models import Role
from tests.evalsite.pages.looking import url
from tests.support import campaigns

NAME = '"></title><script>alert(1)</script>'
CLASSES = ["</svg><img src=x onerror=alert(2)>", "' onmouseover='alert(3)", "{{ 7|add:7 }}"]


def test_names_stay_text_and_nothing_is_inline(evaluator, reader):
    campaign = campaigns.rotation_campaign(evaluator.user, reads=1, name=NAME, classes=CLASSES)
    members.grant(campaign, reader.user, Role.READER, None)
    campaigns.judge_all(campaign, reader.user, 0)
    running = campaigns.launch(evaluator.user, name=NAME)
    expected = {
        "/": [NAME],
        url("result", campaign): [NAME, *CLASSES],
        url("case", campaign, 0): [NAME, *CLASSES],
        url("people", campaign): [NAME],
        url("result", running): [NAME],
        url("cancel", running): [NAME],
    }
    for path, texts in expected.items():
        page = evaluator.get(path).text
        assert all(escape(text) in page for text in texts), path
        assert not any(text in page for text in (NAME, *CLASSES[:2])), path
        assert not re.search(r"\sstyle=|<style|<script(?![^>]*\ssrc=)", page), path
