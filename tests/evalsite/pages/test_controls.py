from tests.evalsite.pages.looking import url, words


def status_of(campaign):
    campaign.refresh_from_db()
    return campaign.status


def test_pause_and_resume(running, evaluator):
    assert "Resume" in words(evaluator.post(url("pause", running), follow=True))
    assert status_of(running) == "paused"
    evaluator.post(url("resume", running))
    assert status_of(running) == "running"


def test_cancel_asks_first(running, evaluator):
    assert "Cancel this campaign?" in words(evaluator.get(url("cancel", running)))
    assert status_of(running) == "running"
    assert "6 cases never finished" in words(evaluator.post(url("cancel", running), follow=True))
    assert status_of(running) == "cancelled"


def test_a_finished_campaign_is_left_as_it_is(finished, evaluator):
    assert evaluator.get(url("cancel", finished)).url == url("result", finished)
    for name in ("pause", "resume", "cancel"):
        evaluator.post(url(name, finished))
        assert status_of(finished) == "finished"


def test_it_takes_an_evaluator_and_a_post(running, evaluator, auditor, reader, outsider):
    for name in ("pause", "resume", "cancel"):
        for client in (auditor, reader, outsider):
            assert client.post(url(name, running)).status_code == 404
    assert evaluator.get(url("pause", running)).status_code == 405
    assert status_of(running) == "running"
