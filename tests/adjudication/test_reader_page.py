"""A study from start to end in a real browser. `violations` is called in every state that its pages can be in."""

from django.urls import reverse
from playwright.sync_api import expect

from adjudication import managing, studies
from adjudication.choices import UNUSABLE
from adjudication.design import Design, Rule
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease, Purpose, Resolution
from adjudication.outside import panels
from tests.adjudication.paging import answers, expect_heading, press, save_now, tab_to, wait_for
from tests.adjudication.test_routes import PICTURE, answer, new_study, offer
from tests.support.accessibility import violations


def test_a_study_is_completed_with_the_keyboard_alone(visit, readers):
    example = studies.Example(PICTURE, "example", 1, "Floppy ears")
    design = Design(reads=1, qualification=0.5)
    study = new_study(readers[:1], "abcd", design, briefed=False, expertise="A vet", examples=[example])
    for key in "xy":
        offer(study, key, purpose=Purpose.TRAINING, expected=1)
    page = visit(study, readers[0])
    assert page.get_by_alt_text("Example 1").evaluate("image => image.naturalWidth") == PICTURE.shape[2]
    assert violations(page) == []
    tab_to(page, page.get_by_label("I have this expertise"))
    for key in ("Space", "Tab", "Enter"):
        page.keyboard.press(key)

    press(page, "c")
    expect(page.locator("#feedback")).to_have_text("Not quite. You said “cat”, and the answer is “dog”.")
    assert violations(page) == []
    press(page, "Enter", state="feedback")
    expect(page.get_by_text("Practice 2 of 2")).to_be_visible()
    press(page, "d")
    expect(page.locator("#outcome")).to_contain_text("You passed")
    press(page, "Enter", state="feedback")

    press(page, "/")
    expect(page.get_by_role("dialog")).to_contain_text("Floppy ears")
    assert violations(page) == []
    press(page, "c", "Escape")
    first = page.locator("#stimulus img").get_attribute("src")
    press(page, "c", "Backspace")
    expect(page.locator("#stimulus img")).to_have_attribute("src", first)
    press(page, "e")
    press(page, ",")
    page.keyboard.type("cold, dark?")
    assert violations(page) == []
    press(page, "Enter", ".")
    press(page, ",", "o", "k", "Enter", "?")
    press(page, "!")
    expect_heading(page, "Saving your answer")
    press(page, "=", state="saving")
    expect(page.get_by_role("heading", name="You have finished")).to_be_focused()
    assert violations(page) == []

    reads = Judgment.objects.filter(item__purpose=Purpose.QUESTION).order_by("pk")
    assert [(read.choice, read.comment) for read in reads] == [(2, ""), (None, "ok"), (UNUSABLE, "")]
    assert Lease.objects.get(skipped=True).comment == "cold, dark?"


def test_single_key_shortcuts_can_be_switched_off_for_good(visit, readers):
    page = visit(new_study(readers[:1], "a", Design(reads=1)), readers[0])
    press(page, "/")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.reload()
    press(page, "c")
    expect(page.locator("#classes kbd").first).to_be_hidden()
    page.get_by_role("button", name="deer").press("Enter")
    save_now(page)
    expect_heading(page, "You have finished")
    assert answers() == [2]


def test_a_thousand_classes_are_searched_and_a_wait_ends_by_itself(visit, readers):
    study = new_study(readers, "ab", classes=["Café table", *(f"kind {number}" for number in range(1, 1000))])
    for _ in "ab":
        answer(study, readers[1], 5, comment="a peer's remark")
    next_lease(study, readers[2])
    page = visit(study, readers[0])
    bodies = []
    page.on("requestfinished", lambda request: bodies.append(request.response().body()))
    wait_for(page, "reading")
    expect(page.locator("[aria-selected=true], .chosen")).to_have_count(0)
    page.keyboard.type("12 kind")
    expect(page.get_by_role("option")).to_have_count(20)
    press(page, *["Backspace"] * 5, "ArrowDown")
    assert violations(page) == []
    press(page, "Enter")
    save_now(page)
    expect_heading(page, "Waiting for others")

    answer(study, readers[2], 6)
    wait_for(page, "reading")
    page.keyboard.type("cafe")
    page.get_by_role("option").click()
    save_now(page)
    page.wait_for_selector("#reader:is([data-state=waiting], [data-state=finished])")
    assert answers(reader=readers[0]) == [120, 0]
    assert b"remark" not in b"".join(bodies) and "remark" not in page.content()


def test_an_adjudicator_answers_blind_then_sees_the_votes_and_resolves(visit, readers):
    study = new_study(readers[:2], "ab", Design(rule=Rule.UNANIMITY), adjudicator=readers[2])
    for _ in "ab":
        answer(study, readers[0], 0, comment="<i>whiskers</i>")
        answer(study, readers[1], 1)
    page = visit(study, readers[2])
    wait_for(page, "reading")
    assert "whiskers" not in page.content() and violations(page) == []
    press(page, "e")
    wait_for(page, "resolving")
    page.reload()
    expect(page.locator("#votes li")).to_have_text(["cat<i>whiskers</i>", "dog"])
    expect(page.locator("#own")).to_have_text("deer")
    press(page, "d", "Enter", "Escape", "c", state="resolving")
    assert violations(page) == []
    page.keyboard.type("It has whiskers.\n")
    press(page, "c")
    press(page, "?", state="resolving")
    page.keyboard.type("Too dark.\n")
    expect_heading(page, "You have finished")
    rulings = Resolution.objects.filter(by=readers[2]).order_by("pk").values_list("answer", "reason")
    assert list(rulings) == [(0, "It has whiskers."), (None, "Too dark.")]
    assert answers(reader=readers[2]) == [2, 0]


def test_each_reason_to_stop_has_its_own_words_and_is_accessible(visit, readers):
    study = new_study(readers[:1], "", Design(qualification=1))
    offer(study, "x", purpose=Purpose.TRAINING, expected=1)
    page = visit(study, readers[0])
    press(page, "c")
    expect(page.locator("#outcome")).to_contain_text("You did not pass")
    press(page, "Enter", state="feedback")
    expect_heading(page, "You did not pass the practice")
    managing.lock(study, readers[3])
    page.reload()
    expect_heading(page, "This study has ended")
    page.evaluate(
        "for (const part of document.querySelectorAll('.empty, [data-problem], .reader-undo')) part.hidden = false"
    )
    assert violations(page) == []


def test_a_panels_participant_gets_their_code_only_once_their_last_answer_is_saved(visit, readers):
    study = new_study([], "a")
    panel = panels.set_terms(study, panels.Terms("C0DE"), readers[0])
    page = visit(study, readers[0])
    page.context.clear_cookies()
    page.goto(reverse("panel", args=[panel.secret]) + "?PROLIFIC_PID=5f0c0ffee5f0c0ffee5f0c0f")
    page.get_by_role("button").click()
    page.get_by_role("button", name="Start", exact=True).click()
    press(page, "c")
    expect_heading(page, "Saving your answer")
    assert "C0DE" not in page.content()
    expect(page.get_by_text("C0DE")).to_be_visible()
    expect(page.get_by_role("link")).to_have_text(["Skip to content", "Return to your panel"])
    assert page.get_by_text("Return to your panel").get_attribute("href").endswith("?cc=C0DE")
    assert answers() == [0] and violations(page) == []
