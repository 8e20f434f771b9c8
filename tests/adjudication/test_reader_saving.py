"""Each answer given in a real browser is saved once, whatever happens to the tab, the network or the login."""

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from adjudication import managing
from adjudication.design import Design
from adjudication.models import Judgment
from tests.adjudication.paging import answers, expect_heading, new_tab, press, save_now, sign_in, wait_for
from tests.adjudication.test_routes import new_study, offer
from tests.support.accessibility import violations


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
