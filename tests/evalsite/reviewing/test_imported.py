import pytest

from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.campaigns.figures.versions import version_of
from evalsite.campaigns.history import log, review_log
from solver.errors import InputError
from tests.evalsite.pages.looking import tiles, url, words
from tests.support import campaigns


def test_a_review_travels_in_the_bundle_and_goes_on(finished, auditor, tmp_path):
    auditor.post(url("flag", finished, 2), {"text": "Odd"})
    auditor.post(url("draw-sample", finished), {"size": 1, "seed": 0, "filter": "cases=3"})
    auditor.post(url("mark-reviewed", finished, 3))
    auditor.post(url("sign-off", finished), {"version": version_of(finished), "statement": "Sound"})
    write_bundle(finished, tmp_path / "bundle")
    copy = import_bundle(tmp_path / "bundle", auditor.user)

    assert tiles(auditor.get(url("cases", copy), {"review": "flagged"})) == [2]
    page = words(auditor.get(url("review", copy)))
    assert "is signed off by the-auditor (elsewhere)" in page and "1 by the-auditor (elsewhere)" in page
    assert "Mark as reviewed" in words(auditor.get(url("case", copy, 3)))
    for index in (0, 2):
        auditor.post(url("recheck", copy, index))
    campaigns.finish(copy)
    assert [entry.facts["outcome"] for entry in copy.log.filter(event="recheck")] == ["agreed", "agreed"]
    assert "The chain verifies" in words(auditor.get(url("timeline", copy)))


def test_whoever_imports_into_a_site_of_their_own_can_sign_off(finished, admin_client, evaluator, tmp_path):
    write_bundle(finished, tmp_path / "bundle")
    copy = import_bundle(tmp_path / "bundle")
    signing = {"version": version_of(copy), "statement": "Sound"}
    assert evaluator.post(url("sign-off", copy), signing).status_code == 404
    assert admin_client.post(url("sign-off", finished), signing).status_code == 403
    assert "is signed off by admin" in words(admin_client.post(url("sign-off", copy), signing, follow=True))


def test_a_malformed_review_entry_is_named(running):
    log.append(running.pk, "recheck", case=0, outcome="splendid", checks=[])
    with pytest.raises(InputError, match=r"Log entry 4 \(recheck\) has no usable “outcome”"):
        review_log.index_log(running)
