from adjudication import studies
from tests.evalsite.pages.looking import url, words


def test_a_new_reader_is_enrolled(rotated, evaluator, outsider):
    form = {"username": "The-Outsider", "role": "reader"}
    assert "the-outsider Reader" in words(evaluator.post(url("add-member", rotated), form, follow=True))
    assert list(studies.studies_of(outsider.user)) == [rotated.study]


def test_a_mistake_is_named_and_the_form_is_kept(running, evaluator):
    response = evaluator.post(url("add-member", running), {"username": "nobody", "role": "auditor"})
    assert "Nobody has that username" in words(response)
    assert '<option value="auditor" selected>' in response.text
    assert running.memberships.count() == 3


def test_only_evaluators_manage_people(running, auditor, reader, outsider):
    for client in (auditor, reader, outsider):
        form = {"username": client.user.username, "role": "evaluator"}
        assert client.get(url("people", running)).status_code == 404
        assert client.post(url("add-member", running), form).status_code == 404
    assert running.memberships.count() == 3
