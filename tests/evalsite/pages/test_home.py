from django.urls import reverse

from tests.evalsite.pages.looking import url, words
from tests.support import campaigns


def test_evaluators_and_auditors_see_the_status_and_range(finished, evaluator, auditor):
    for client in (evaluator, auditor):
        response = client.get("/")
        assert "Bars Finished" in words(response)
        assert "Robust accuracy 50%" in words(response)
        assert 'aria-label="3 certified, 2 broken, 1 clean failure"' in response.text


def test_an_outsider_is_told_how_to_begin(finished, outsider):
    page = words(outsider.get("/"))
    assert "No campaigns yet" in page
    assert "Bars" not in page


def test_a_reader_learns_only_the_neutral_title(rotated, reader):
    response = reader.get("/")
    assert f"{rotated.study.title} Start judging" in words(response)
    assert reverse("adjudication:read", args=[rotated.study.token]) in response.text
    for secret in ("Bars", "bars.onnx", "rotation", "contested", url("result", rotated)):
        assert secret not in response.text


def test_a_study_stops_waiting_once_the_reader_is_done(rotated, reader):
    campaigns.judge_all(rotated, reader.user, None)
    page = words(reader.get("/"))
    assert "Nothing is waiting" in page
    assert "Start judging" not in page


def test_only_evaluators_see_a_draft(evaluator, auditor, staff):
    draft = staff(campaigns.make_draft(evaluator.user))
    assert url("setup", draft) in evaluator.get("/").text
    assert "Bars" not in words(auditor.get("/"))
