import numpy as np
import pytest
from django.conf import settings
from django.urls import reverse
from playwright.sync_api import expect

from adjudication import studies
from adjudication.choices import UNUSABLE
from adjudication.models import Medium
from tests.adjudication.reading import CLASSES, read, study_with
from tests.adjudication.test_routes import signed_in, take_turn

HOSTILE = (
    '  <img src=x onerror="alert(1)">  two  spaces\n\u202egnidne\x00 \U0001f600' + "\u0301" * 300 + "w" * 300
)


def text_study(readers, *texts, reads=1):
    study = studies.create_study(CLASSES, reads, medium=Medium.TEXT)
    for reader in readers:
        studies.enrol(study, reader)
    for key, text in enumerate(texts):
        studies.add_item(
            study, key=str(key), source=text[:9].encode().hex(), stimulus=text, artifact_sha256=""
        )
    return study


def test_a_look_alike_changes_no_header(readers):
    seen = []
    for reader, text in zip(readers, ["a good film", "a g\u043e\U0001d428d film"], strict=False):
        client = signed_in(reader)
        response = client.get(take_turn(client, text_study([reader], text))["stimulusUrl"])
        assert response.json() == text
        seen.append({**response.headers, "Expires": ""})
    assert seen[0] == seen[1] and "no-store" in seen[0]["Cache-Control"]


def test_a_study_keeps_to_its_medium(db):
    for study, stimulus in [(text_study([]), np.zeros((1, 2, 2), np.uint8)), (study_with([], ""), "text")]:
        with pytest.raises(ValueError, match="medium"):
            studies.add_item(study, key="a", source="a", stimulus=stimulus, artifact_sha256="")


@pytest.mark.parametrize(
    ("answers", "resolution"),
    [
        ([UNUSABLE, UNUSABLE], UNUSABLE),
        ([UNUSABLE, None, UNUSABLE], UNUSABLE),
        ([UNUSABLE, None, 0], None),
        ([UNUSABLE, 0, 0], 0),
    ],
)
def test_unusable_is_an_answer_of_its_own(readers, answers, resolution):
    study = study_with(readers)
    assert [
        read(study, reader, answer).choice for reader, answer in zip(readers, answers, strict=False)
    ] == answers
    assert studies.resolutions(study, ["a"]) == {"a": resolution}


def test_a_hostile_text_is_shown_as_it_is_within_a_phones_screen(browser, live_server, readers):
    study = text_study(readers[:1], HOSTILE)
    cookie = {"value": signed_in(readers[0]).session.session_key, "url": live_server.url}
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        context.add_cookies([cookie | {"name": settings.SESSION_COOKIE_NAME}])
        page = context.new_page()
        page.goto(live_server.url + reverse("adjudication:read", args=[study.token]))
        expect(page.locator("#reader")).to_have_attribute("data-state", "reading")
        assert page.locator("#stimulus").evaluate("box => [box.innerText, box.children.length]") == [
            HOSTILE,
            0,
        ]
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert "image" not in page.locator("#reader").text_content().lower()
        page.keyboard.press("!")
        expect(page.get_by_role("heading", name="You have finished")).to_be_visible()
    assert studies.resolutions(study, ["0"]) == {"0": UNUSABLE}
