from tests.evalsite.pages.looking import polled_url, url, words
from tests.support import campaigns


def test_it_leads_with_the_range_and_links_each_count(finished, evaluator, auditor):
    for client in (evaluator, auditor):
        response = client.get(url("result", finished))
        page = words(response)
        assert "bars.onnx stays right on exactly 50% of 6 cases." in page
        assert "Proved floor 50%" in page and "Ceiling 50%" in page
        assert f'href="{url("result", finished)}?state=broken#cases">2 broken<' in response.text
        assert finished.protocol_sha256 in page
        assert polled_url(response) is None


def test_an_auditor_is_offered_no_controls(running, evaluator, auditor):
    for name in ("pause", "cancel", "clone", "people"):
        assert url(name, running) in evaluator.get(url("result", running)).text
        assert url(name, running) not in auditor.get(url("result", running)).text


def test_unbroken_cases_stay_off_the_floor(evaluator):
    campaign = campaigns.linf_campaign(evaluator.user, search={"methods": ["attack"]})
    page = words(evaluator.get(url("result", campaign)))
    assert "at most 50% of 6 cases; no case is proved." in page
    assert "3 unbroken" in page and "Proved floor 0%" in page


def test_a_study_says_when_it_has_no_readers(evaluator):
    campaign = campaigns.rotation_campaign(evaluator.user)
    assert "needs readers: nobody is enrolled" in words(evaluator.get(url("result", campaign)))


def test_a_study_says_when_it_has_too_few_readers(evaluator, staff):
    campaign = staff(campaigns.rotation_campaign(evaluator.user, reads=2))
    assert "cannot settle 2 items" in words(evaluator.get(url("result", campaign)))


def test_a_draft_has_no_result(evaluator, auditor, staff):
    draft = staff(campaigns.make_draft(evaluator.user))
    assert evaluator.get(url("result", draft)).url == url("setup", draft)
    assert auditor.get(url("result", draft)).status_code == 404
    assert evaluator.get(url("summary", draft)).status_code == 404
