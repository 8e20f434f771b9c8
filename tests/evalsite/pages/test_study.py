"""The Study tab, and what can be done from it."""

from django.urls import reverse

from adjudication import adjudicating, answers, briefing, events, leases, turns
from evalsite.campaigns import members
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.models import Role
from tests.evalsite.pages.looking import unblinded, url, words
from tests.support import campaigns, readers
from tests.support.campaigns import ACROSS, BLANK, DOWN

HOSTILE = "<script>alert(1)</script>"
CHANGES = {"revise": [], "lock": [], "unlock": [], "exclude": [1], "reinstate": [1], "retrain": [1]}


def change(client, campaign, name, **form):
    return client.post(url(f"study-{name}", campaign, *CHANGES[name]), form, follow=True)


def states(campaign):
    return list(campaign.cases.values_list("state", flat=True))[:2]


def comment(campaign, user, choice, text):
    """The case that they got."""
    lease = leases.next_lease(campaign.study, user)
    answers.record_answer(lease, choice, comment=text)
    return readers.subject_of(lease.item).case


def test_each_tab_is_there_only_where_it_applies(finished, rotated, auditor):
    pixels, turned = (auditor.get(url("searches", each)).text for each in (finished, rotated))
    assert url("study", finished) not in pixels and url("diagnostics", finished) in pixels
    assert url("study", rotated) in turned and url("diagnostics", rotated) not in turned
    assert auditor.get(url("study", finished)).status_code == 404


def test_only_evaluators_change_a_study_and_auditors_see_pseudonyms(
    rotated, evaluator, auditor, reader, outsider
):
    comment(rotated, reader.user, ACROSS, HOSTILE)
    for client in (auditor, reader, outsider):
        for name, arguments in CHANGES.items():
            path = url(f"study-{name}", rotated, *arguments)
            form = {"reason": "Because", "instructions": "New"}
            assert (client.get(path).status_code, client.post(path, form).status_code) == (404, 404)
    for client in (reader, outsider):
        assert client.get(url("study", rotated)).status_code == 404
        assert client.post(url("study-reveal", rotated)).status_code == 404
    assert not rotated.study.events.exists()
    assert evaluator.get(url("study-exclude", rotated, 9)).status_code == 404

    audited, own = auditor.get(url("study", rotated)), evaluator.get(url("study", rotated))
    assert "R1 the-reader" in words(own) and "the-reader" not in audited.text
    assert HOSTILE in words(audited) and HOSTILE not in audited.text
    for name, arguments in CHANGES.items():
        assert url(f"study-{name}", rotated, *arguments) not in audited.text


def test_an_exclusion_needs_a_reason_and_can_be_undone(rotated, evaluator, reader):
    for user in (reader.user, *readers.enlist(rotated, 1)):  # the failures, and then the originals
        readers.read_all(rotated, [user])
    assert "Reading is complete: 4 of 4 items settled" in words(evaluator.get(url("study", rotated)))
    assert "Give a reason" in words(change(evaluator, rotated, "exclude", reason=" "))
    assert states(rotated) == ["broken", "broken"]

    page = change(evaluator, rotated, "exclude", reason=HOSTILE)
    assert "Excluded R1 (items reopened: 2)" in words(page) and HOSTILE not in page.text
    assert "2 of 4 items settled" in words(page)
    assert states(rotated) == ["contested", "contested"]
    assert "Excluded" in words(evaluator.get(url("case", rotated, 0)))

    assert "Reinstated R1" in words(change(evaluator, rotated, "reinstate", reason="A mix-up"))
    assert states(rotated) == ["broken", "broken"]


def test_only_someone_who_failed_the_training_takes_it_again(rotated, evaluator):
    assert "has not failed the training" in words(change(evaluator, rotated, "retrain"))
    rotated.study.enrolments.update(qualified=False)
    assert "Retrain R1" in words(evaluator.get(url("study", rotated)))
    assert "Let R1 take the training again" in words(change(evaluator, rotated, "retrain"))
    assert rotated.study.enrolments.get().qualified is None


def test_every_edition_of_the_instructions_is_kept(rotated, evaluator):
    first = rotated.study.edition.instructions
    page = change(evaluator, rotated, "revise", instructions=f"One.\r\n{HOSTILE}", expertise=HOSTILE)
    assert "Instructions, edition 2" in words(page) and first in words(page) and HOSTILE not in page.text
    again = change(evaluator, rotated, "revise", instructions=f"One.\r\n{HOSTILE}", expertise=HOSTILE)
    assert "same as the edition in force" in words(again)
    assert [each.instructions for each in rotated.study.editions.all()] == [first, f"One.\n{HOSTILE}"]


def test_a_new_edition_may_drop_or_add_an_example_or_change_its_note(evaluator):
    validity = {"examples": [{"case": 4, "note": HOSTILE}, {"case": 5}]}
    campaign = campaigns.launch(
        evaluator.user, campaigns.ROTATION_THREAT, data={"cases": "0:4"}, validity=validity
    )
    first = campaign.study.edition
    form = {"instructions": first.instructions, "note4": HOSTILE, "shown4": "on", "shown5": "on"}
    page = change(evaluator, campaign, "revise", **form)
    assert "same as the edition in force" in words(page) and HOSTILE not in page.text
    change(evaluator, campaign, "revise", instructions=first.instructions, note5="Faint", shown5="on")
    assert campaign.study.edition.examples == [first.examples[1] | {"note": "Faint"}]


def test_a_new_edition_may_add_any_spare_example_but_a_training_item(evaluator):
    campaign = campaigns.launch(
        evaluator.user, campaigns.ROTATION_THREAT, data={"cases": "0:4"}, validity={"training": 1}
    )
    study, every = campaign.study, {f"shown{index}": "on" for index in range(6)}
    change(evaluator, campaign, "revise", instructions=study.edition.instructions, **every)
    shown = {each["source"] for each in study.edition.examples}
    barred = {*campaign.cases.values_list("source", flat=True), study.items.get(purpose="training").source}
    assert shown and not shown & barred
    change(evaluator, campaign, "revise", instructions="New", **every)
    assert {each["source"] for each in study.edition.examples} == shown


def test_an_absent_reader_is_named_when_an_unblinded_one_waits_for_them(rotated, evaluator, reader):
    members.grant(rotated, evaluator.user, Role.READER, None)
    briefing.confirm(rotated.study, evaluator.user, 1)
    judging.note_unblinding(rotated, evaluator.user, rotated.cases.all())
    assert "Not reading now" not in words(evaluator.get(url("study", rotated)))
    assert turns.next_turn(rotated.study, evaluator.user).status is turns.Status.PASSED_OVER
    assert "Not reading now: R1." in words(evaluator.get(url("study", rotated)))
    members.revoke(rotated, reader.user, Role.READER, None)
    assert "Not reading now" not in words(evaluator.get(url("study", rotated)))
    assert not answers.record_answer(turns.next_turn(rotated.study, evaluator.user).lease, 0).blind


def test_after_the_lock_every_change_is_an_amendment_with_a_reason(rotated, evaluator, reader):
    assert "This leaves 2 items unsettled" in words(evaluator.get(url("study-lock", rotated)))
    assert "The study is locked, with 0 of 2" in words(change(evaluator, rotated, "lock"))
    home = words(reader.get("/"))
    assert "Nothing is waiting" in home and "more may show up" not in home
    for name in ("revise", "unlock"):
        assert "Give a reason" in words(change(evaluator, rotated, name, instructions="New"))
    assert "Unlocked the study Amendment" in words(change(evaluator, rotated, "unlock", reason="Too soon"))
    assert list(rotated.study.events.values_list("kind", "amendment")) == [("lock", False), ("unlock", True)]
    assert "Start judging" in words(reader.get("/"))


def test_a_poll_brings_only_news_and_unblinds_nobody(rotated, evaluator, auditor, reader):
    poll = {"version": evaluator.get(url("study", rotated)).context["version"]}
    assert auditor.get(url("study", rotated), poll).status_code == 204
    comment(rotated, reader.user, ACROSS, "smudged")
    news = auditor.get(url("study", rotated), poll)
    assert news.status_code == 200 and "smudged" not in news.text and not unblinded(auditor, rotated)


def test_comments_are_veiled_from_someone_who_may_still_judge(rotated, evaluator, reader):
    members.grant(rotated, evaluator.user, Role.READER, None)
    case = comment(rotated, reader.user, ACROSS, "Plainly a turned bar")
    answers.skip(leases.next_lease(rotated.study, reader.user), "Too small to see")
    page = words(evaluator.get(url("study", rotated)))
    assert "turned bar" not in page and "Hidden" in page
    assert unblinded(evaluator, rotated) == []
    page = words(evaluator.post(url("study-reveal", rotated), follow=True))
    assert f"Plainly a turned bar R1 the-reader · on case {case.index}" in page
    assert "Too small to see R1 the-reader · skipped case" in page
    assert unblinded(evaluator, rotated) == [0, 1]


def test_a_colleagues_agreement_does_not_tell_a_reader_their_own(evaluator, auditor):
    campaign = campaigns.rotation_campaign(evaluator.user)
    members.grant(campaign, evaluator.user, Role.READER, None)
    members.grant(campaign, auditor.user, Role.AUDITOR, None)
    readers.read_all(campaign, [evaluator.user, *readers.enlist(campaign, 1)])
    assert "100% of 2" in words(auditor.get(url("study", campaign)))
    assert "100% of 2" not in words(evaluator.get(url("study", campaign)))


def test_a_dispute_leads_to_an_adjudicator_and_their_reason_to_the_case(evaluator, outsider):
    campaign = campaigns.rotation_campaign(evaluator.user, validity={"disagreement": "unanimity"})
    for user, choice in zip(readers.enlist(campaign, 2), (ACROSS, DOWN), strict=True):
        readers.read_all(campaign, [user], readers.script(choice))
    assert "disagreed on 2 items, and there is no adjudicator" in words(evaluator.get(url("study", campaign)))
    assert "uncertain unless an adjudicator" in words(evaluator.get(url("case", campaign, 0)))

    clash = evaluator.post(url("add-member", campaign), {"username": "scripted0", "role": "adjudicator"})
    assert "cannot also be an adjudicator" in words(clash)
    evaluator.post(url("add-member", campaign), {"username": "the-outsider", "role": "adjudicator"})
    home = outsider.get("/")
    assert "Start adjudicating" in words(home) and "Bars" not in home.text
    assert reverse("adjudication:read", args=[campaign.study.token]) in home.text
    assert outsider.get(url("study", campaign)).status_code == 404

    lease = leases.next_lease(campaign.study, outsider.user)
    answers.record_answer(lease, None)
    case = readers.subject_of(lease.item).case
    adjudicating.resolve(lease, case.label, HOSTILE)
    page = evaluator.get(url("case", campaign, case.index))
    assert f"{campaigns.CLASSES[case.label]}, by the adjudicator R3" in words(page) and "not a vote" in words(
        page
    )
    assert HOSTILE in words(page) and HOSTILE not in page.text


def test_an_adjudicator_who_has_seen_the_case_is_not_waited_for(evaluator):
    campaign = campaigns.rotation_campaign(evaluator.user, validity={"disagreement": "unanimity"})
    team, (adjudicator,) = readers.enlist(campaign, 4), readers.enlist(campaign, 1, "head", Role.ADJUDICATOR)
    for user, choice in zip(team, (ACROSS, DOWN) * 2, strict=True):  # the failures, and then the originals
        readers.read_all(campaign, [user], readers.script(choice, choice))
    assert "Waiting for an adjudicator" in words(evaluator.get(url("study", campaign)))
    while lease := leases.next_lease(campaign.study, adjudicator):
        answers.record_answer(lease, ACROSS)
        adjudicating.resolve(lease, ACROSS, "It lies across")
    assert "has seen another version of the case" in words(evaluator.get(url("study", campaign)))


def test_a_case_says_why_it_stays_uncertain(rotated, auditor, reader):
    others = readers.enlist(rotated, 1)
    readers.read_all(rotated, [reader.user], readers.script(BLANK))
    assert "its original is still being read" in words(auditor.get(url("case", rotated, 0)))
    readers.read_all(rotated, others, readers.script(originals=BLANK))
    page = auditor.get(url("case", rotated, 0))
    assert "its original was misread too" in words(page)
    assert "The label is disputed. The data says across, and readers say blank." in words(page)
    assert "the-reader" not in page.text and "scripted0" not in page.text


def test_too_few_readers_are_the_first_thing_said(evaluator, staff):
    campaign = staff(campaigns.rotation_campaign(evaluator.user))
    page = evaluator.get(url("study", campaign))
    assert "The present readers cannot settle 2 items" in words(page)
    assert f"{url('people', campaign)}?role=reader" in page.text


def test_cases_outside_the_sample_are_counted_and_explained(evaluator):
    campaign = campaigns.rotation_campaign(evaluator.user, validity={"judged_cases": 1})
    page = words(evaluator.get(url("study", campaign)))
    assert "1Cases not drawn" in page and "Nobody can read" in page
    left_out = campaign.cases.get(state="contested", drawn=False)
    assert "was not drawn for judging" in words(evaluator.get(url("case", campaign, left_out.index)))


def test_a_scripts_labels_are_never_called_judgments(rotated, auditor):
    events.record(rotated.study, "import", None, human=False, rows=3, counted=0, saw_siblings=[])
    events.record(rotated.study, "import", None, human=True, rows=2, counted=1, saw_siblings=["R2"])
    page = words(auditor.get(url("study", rotated)))
    assert "3 labels from a script or a model, which settle nothing" in page
    assert "with 1 counted. R2 saw more than one item of a case" in page
