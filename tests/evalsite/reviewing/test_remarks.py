import hashlib

from django.utils.html import escape

from evalsite.campaigns import members
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import CaseNote, Role, SampledCase
from evalsite.campaigns.reviewing import urls
from tests.evalsite.pages.looking import tiles, unblinded, url, words

HOSTILE = '<script>alert(1)</script> {{ 7|add:7 }} {case} "><img src=x>'


def test_to_readers_and_outsiders_the_review_does_not_exist(rotated, reader, outsider):
    entries = rotated.log.count()
    for route in urls.urlpatterns:
        path = url(route.name, rotated, *[0] * ("index" in route.pattern.converters))
        for client in (reader, outsider):
            posted = client.post(path, {"text": "x", "size": 1, "seed": 0})
            assert {client.get(path).status_code, posted.status_code} == {404, 405}, path
    assert rotated.log.count() == entries


def test_flags_and_comments_are_logged_and_stay_text(finished, evaluator, auditor):
    for client, other, index in [(auditor, evaluator, 2), (evaluator, auditor, 0)]:
        back = client.post(f"{url('flag', finished, index)}?label=0", {"text": HOSTILE})
        assert back.url == f"{url('case', finished, index)}?label=0#review"
        client.post(url("comment", finished, index), {"text": HOSTILE})
        assert tiles(other.get(url("cases", finished), {"review": "flagged"})) == [index]
        for path in (back.url, url("review", finished), url("timeline", finished)):
            text = other.get(path).text
            assert text.count(escape(HOSTILE)) >= 2 and "<script>alert" not in text
        other.post(url("clear-flag", finished, index), {"text": "Looked again"})
        assert review_log.flagged_count(finished) == 0
        said = list(finished.log.values_list("event", "actor", "facts"))[-3:]
        assert said == [
            ("flag", client.user.username, {"case": index, "reason": HOSTILE}),
            ("comment", client.user.username, {"case": index, "text": HOSTILE}),
            ("clear-flag", other.user.username, {"case": index, "reason": "Looked again"}),
        ]
    auditor.post(url("flag", finished, 2), {"text": "Again"})
    assert review_log.flagged_count(finished) == 1

    entries = finished.log.count()
    for action, text, told in [("flag", " ", "Write something"), ("clear-flag", "x", "no open flag")]:
        assert told in words(auditor.post(url(action, finished, 1), {"text": text}, follow=True))
    auditor.post(url("comment", finished, 1), {"text": "a\x00"})
    assert finished.log.count() == entries


def test_a_sample_can_be_worked_out_again_and_gone_through(finished, evaluator, auditor):
    expected = sorted(
        sorted([0, 1, 5], key=lambda index: hashlib.sha256(f"7:{index}".encode()).hexdigest())[:2]
    )
    wish = {"size": 2, "seed": 7, "filter": "state=certified"}
    for client in (evaluator, auditor):
        assert tiles(client.post(url("draw-sample", finished), wish, follow=True)) == expected
    assert finished.log.last().facts == {**wish, "sample": 2, "population": 3, "cases": expected}

    first, second = (f"{url('case', finished, index)}?sample=2&sort=index" for index in expected)
    for _ in range(2):
        assert auditor.post(first.replace("/?", "/reviewed/?")).url == second
    assert "Sample 2: 1 of 2 reviewed" in words(auditor.get(second))
    assert escape(second) in auditor.get(url("review", finished)).text
    assert escape(first) in evaluator.get(url("review", finished)).text
    done = evaluator.post(second.replace("/?", "/reviewed/?"), follow=True)
    assert "Sample 2: 2 of 2 reviewed (1 by the-auditor, 1 by the-evaluator)" in words(done)

    for change, told in [
        ({"filter": "state=error"}, "No case"),
        ({"filter": "label=9"}, "label=9"),
        ({"size": 0}, "Size"),
    ]:
        assert told in words(auditor.post(url("draw-sample", finished), wish | change, follow=True))
    assert finished.log.filter(event="review-sample").count() == 2

    indexed = [sorted(model.objects.values_list("entry", "case")) for model in (CaseNote, SampledCase)]
    for model in (CaseNote, SampledCase):
        model.objects.all()._raw_delete("default")
    review_log.index_log(finished)
    assert [
        sorted(model.objects.values_list("entry", "case")) for model in (CaseNote, SampledCase)
    ] == indexed


def test_remarks_are_kept_from_someone_who_may_yet_judge(rotated, evaluator, auditor):
    auditor.post(url("comment", rotated, 1), {"text": "Plainly a down bar"})
    members.grant(rotated, evaluator.user, Role.READER, None)
    for name in ("cases", "review", "timeline"):
        page = evaluator.get(url(name, rotated))
        assert "Plainly" not in page.text and not tiles(page) and 'id="reveal"' in page.text
    assert unblinded(evaluator, rotated) == []
    assert "Plainly" in evaluator.post(url("reveal", rotated), {"page": "timeline"}, follow=True).text
    assert unblinded(evaluator, rotated) == [1]
