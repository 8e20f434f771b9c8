"""The pages in a real browser. `violations` is called in every state that they can be in."""

import io
import time

import numpy as np
import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.urls import reverse
from PIL import Image
from playwright.sync_api import expect

from adjudication import managing, studies
from adjudication.choices import UNUSABLE
from adjudication.design import Design, Mode, Rule
from adjudication.leases import next_lease
from adjudication.models import Judgment, Lease, Medium, Purpose, Resolution
from adjudication.outside import panels
from tests.adjudication.test_routes import PICTURE, answer, new_study, offer, signed_in
from tests.support.accessibility import violations

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
HOSTILE = (
    '  <img src=x onerror="alert(1)">  two  spaces\n\u202egnidne\x00 \U0001f600' + "\u0301" * 300 + "w" * 300
)
GREY = 0x77
CIFAR = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]


@pytest.fixture
def visit(browser, live_server):
    """Opens a study as a signed-in user, in a browser of their own."""
    contexts = []

    def open_study(study, user, **device):
        context = browser.new_context(base_url=live_server.url, **device)
        contexts.append(context)
        session = {"name": settings.SESSION_COOKIE_NAME, "value": signed_in(user).session.session_key}
        context.add_cookies([session | {"url": live_server.url}])
        return new_tab(context, study)

    yield open_study
    for context in contexts:
        context.close()


def new_tab(context, study):
    page = context.new_page()
    page.goto(reverse("adjudication:read", args=[study.token]))
    return page


def sign_in(page, user):
    user.set_password("a long passphrase")
    user.save()
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill("a long passphrase")
    page.get_by_role("button", name="Sign in").click()


def wait_for(page, state):
    page.wait_for_selector(f"#reader[data-state={state}]")


def press(page, *keys, state="reading"):
    wait_for(page, state)
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, control):
    for _ in range(20):
        page.keyboard.press("Tab")
        if control.evaluate("control => control === document.activeElement"):
            return
    raise AssertionError(f"The keyboard cannot reach {control}")


def save_now(page):
    """It does not wait for the button, which a slow machine may already have put away."""
    page.locator("#save").dispatch_event("click")


def expect_heading(page, name):
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def answers(**filters):
    return [judgment.choice for judgment in Judgment.objects.filter(**filters).order_by("pk")]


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


def test_a_double_press_answers_once_and_the_next_item_needs_no_request(visit, readers):
    page = visit(new_study(readers[:1], "abc", Design(reads=1)), readers[0])
    page.wait_for_function(  # a bare expression is polled by eval, which the policy forbids
        "() => performance.getEntries().filter(({name}) => name.endsWith('/next/')).length == 2"
    )
    stalled = []
    page.route("**/read/**", lambda route: stalled.append(route))
    wait_for(page, "reading")
    page.keyboard.down("d")
    wait_for(page, "reading")
    page.keyboard.down("d")  # still held, so this is the keyboard's own repeat
    page.keyboard.up("d")
    page.unroute("**/read/**")
    page.get_by_role("button", name="deer").dblclick()
    wait_for(page, "reading")
    page.evaluate(
        "for (const key of 'ce') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    expect_heading(page, "You have finished")
    assert answers() == [1, 2, 0]


COUNT_PICTURES_AND_NEVER_END_AN_UNDO = """
    const { revokeObjectURL } = URL, later = setTimeout;
    window.decoded = 0;
    URL.revokeObjectURL = (address) => (window.decoded++, revokeObjectURL(address));
    window.setTimeout = (action, wait) => (wait < 4000 ? later(action, wait) : 0);
"""


def test_a_press_costs_one_request_as_it_does_in_the_benchmark(visit, readers):
    context = visit(new_study(readers[:1], ""), readers[0]).context
    context.add_init_script(COUNT_PICTURES_AND_NEVER_END_AN_UNDO)
    page, asked = new_tab(context, new_study(readers[:1], "abcdef", Design(reads=1))), []
    page.wait_for_function("() => decoded == 2")
    press(page, "c")
    page.wait_for_function("() => decoded == 3")
    page.on("request", lambda request: "/read/" in request.url and asked.append(request.url.split("/")[-2]))
    for pictures in (4, 5):
        press(page, "d")
        page.wait_for_function(f"() => decoded == {pictures}")
    assert asked == ["answer", "answer"] and answers() == [0, 1]


def test_no_answer_is_lost_to_a_failed_save_a_reload_or_a_closed_tab(visit, readers):
    study = new_study(readers[:1], "abcd", Design(reads=1))
    page = visit(study, readers[0])
    context = page.context

    def lose_the_reply(route):
        route.fetch()
        route.fulfill(status=502)

    context.route("**/answer/", lose_the_reply)
    press(page, "c")
    press(page, "d")
    expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
    assert violations(page) == []
    context.set_offline(True)
    context.unroute_all(behavior="ignoreErrors")  # a retry may be inside the handler just now
    page.close()
    assert answers() == [0]
    context.set_offline(False)

    page = new_tab(context, study)
    expect(page.locator("#answered")).to_have_text("2 answered")
    press(page, "e")
    page.reload()
    expect(page.locator("#answered")).to_have_text("3 answered")
    context.clear_cookies(name="csrftoken")
    press(page, "?")
    save_now(page)
    expect_heading(page, "You have finished")
    assert answers() == [0, 1, 2, None]
    assert page.evaluate("localStorage.length") == 0


def test_an_answer_outlasts_an_expired_login_and_no_other_account_sends_it(visit, readers):
    study = new_study(readers[:2], "a")
    page = visit(study, readers[0])
    wait_for(page, "reading")
    Session.objects.all().delete()
    press(page, "d")
    save_now(page)
    expect(page.get_by_text("You have been signed out")).to_be_visible()

    other = new_tab(page.context, study)
    sent = []
    other.on("request", lambda request: sent.append(request.url))
    with page.expect_response(lambda response: response.url.endswith("/session/") and response.ok):
        sign_in(other, readers[1])
    wait_for(other, "reading")
    other.get_by_role("button", name="Sign out").click()
    assert answers() == [] and not [url for url in sent if url.endswith("/answer/")]

    page.get_by_role("link", name="Sign in again").click()
    sign_in(page, readers[0])
    expect(page.locator("#answered")).to_have_text("1 answered")
    assert answers(reader=readers[0]) == answers() == [1]


def test_new_instructions_are_shown_and_each_answer_has_the_edition_that_its_tab_showed(visit, readers):
    study = new_study(readers[:1], "a", Design(reads=1))
    page = visit(study, readers[0])
    wait_for(page, "reading")
    managing.revise(study, readers[3], "A foal is a deer.")
    offer(study, "b")
    press(page, "c")
    save_now(page)
    expect_heading(page, "The instructions have changed")
    expect(page.get_by_text("A foal is a deer.")).to_be_visible()
    page.get_by_role("button", name="Carry on").click()
    press(page, "e")
    save_now(page)
    expect_heading(page, "You have finished")
    assert list(Judgment.objects.order_by("pk").values_list("answer", "edition__number")) == [(0, 1), (2, 2)]


def on_screen(frame):
    """The pixels [C, H, W] that the browser drew in a frame, without the grey around them."""
    drawn = np.asarray(Image.open(io.BytesIO(frame.screenshot())).convert("RGB")).transpose(2, 0, 1)
    rows, columns = np.nonzero((drawn < GREY - 8).all(axis=0))
    return drawn[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def assert_enlarged(frame, pixels):
    drawn = on_screen(frame)
    scale = drawn.shape[1] // pixels.shape[1]
    np.testing.assert_array_equal(drawn, pixels.repeat(scale, axis=1).repeat(scale, axis=2))
    return scale


@pytest.mark.parametrize("device", [{}, PHONE | {"device_scale_factor": 3}])
def test_a_pair_is_drawn_pixel_for_pixel_and_upright(visit, readers, device):
    """Unlike a real phone, an emulated one rounds sizes to CSS pixels, so the sides are multiples of 3."""
    changed, original = np.random.default_rng(0).integers(0, 100, (2, 3, 12, 21), dtype=np.uint8)
    study = new_study(readers[:1], "", Design(Mode.PAIRED, reads=1))
    offer(study, "a", changed, original=original)
    page = visit(study, readers[0], **device)
    wait_for(page, "reading")
    frames = page.locator("#reference"), page.locator("#stimulus")
    scale = assert_enlarged(frames[0], original)
    assert assert_enlarged(frames[1], changed) == scale > 8
    left, right = (frame.bounding_box() for frame in frames)
    assert left["y"] == right["y"] and left["x"] < right["x"]
    page.get_by_role("button", name="Zoom out").click()
    assert assert_enlarged(frames[1], changed) == scale // 2
    assert violations(page) == []


def assert_within_reach(page, width, height):
    """The picture and every control are on one screen, and no control is smaller than a thumb."""
    page.set_viewport_size({"width": width, "height": height})
    for part in page.locator("#reader :is(button, a, .reader-frame):visible").all():
        box = part.bounding_box()
        assert min(box["width"], box["height"]) >= 44, part.inner_text()
        assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= height - box["height"]
    assert page.locator("#stimulus").bounding_box()["height"] >= 200


def test_a_phone_holds_the_picture_every_answer_and_the_progress_either_way_up(visit, readers):
    study = new_study(readers[:1], "abcdefgh", Design(reads=1), classes=CIFAR)
    study.enrolments.update(quota=2)
    page = visit(study, readers[0], **PHONE)
    wait_for(page, "reading")
    page.wait_for_function(
        "() => performance.getEntries().filter(({name}) => name.endsWith('/next/')).length == 2"
    )
    assert_within_reach(page, 640, 360)
    assert_within_reach(page, 360, 640)
    page.clock.install()
    page.clock.pause_at(time.time() + 3600)  # so that the time for an undo never runs out
    page.get_by_role("button", name="automobile").tap()
    expect(page.get_by_role("progressbar", name="1 of 2 answered")).to_have_attribute("value", "1")
    expect(page.locator(".reader-undo:visible")).to_contain_text("“automobile”")
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator("#answered")).to_have_text("0 of 2 answered")
    page.clock.resume()
    for name in ("Skip", "ship", "bird"):
        wait_for(page, "reading")
        page.get_by_role("button", name=name, exact=True).tap()
    save_now(page)
    expect_heading(page, "You have finished")
    expect(page.locator("#answered")).to_have_text("2 of 2 answered")
    assert answers() == [8, 2]


def test_a_large_image_says_that_it_is_reduced_and_zooms_to_every_pixel(visit, readers):
    pixels = np.full((3, 900, 1200), GREY, np.uint8)
    middle = pixels[:, 430:470, 570:630] = np.random.default_rng(0).integers(0, 100, (3, 40, 60))
    study = new_study(readers[:1], "")
    offer(study, "a", pixels)
    page = visit(study, readers[0])
    expect(page.get_by_text("Reduced to fit")).to_be_visible()
    press(page, "+")
    np.testing.assert_array_equal(on_screen(page.locator("#stimulus")), middle)


def test_a_hostile_text_is_shown_as_it_is_within_a_phones_screen(visit, readers):
    study = new_study(readers[:1], "", Design(Mode.PAIRED, reads=1), medium=Medium.TEXT)
    offer(study, "a", HOSTILE, original="<b>plain</b>")
    page = visit(study, readers[0], **PHONE)
    wait_for(page, "reading")
    for slot, text in {"#stimulus": HOSTILE, "#reference": "<b>plain</b>"}.items():
        assert page.locator(slot).evaluate("box => [box.innerText, box.children.length]") == [text, 0]
    assert HOSTILE in page.locator("#announcer").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "image" not in page.locator("#reader").text_content().lower()
    assert violations(page) == []
    page.get_by_role("button", name="Unusable").tap()
    save_now(page)
    expect_heading(page, "You have finished")
    assert answers() == [UNUSABLE]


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
