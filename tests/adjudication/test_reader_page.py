import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from adjudication.leases import next_lease
from adjudication.models import Judgment
from tests.adjudication.reading import read, study_with


@pytest.fixture
def page(browser, live_server, readers):
    readers[0].set_password("a long passphrase")
    readers[0].save()
    with browser.new_context(base_url=live_server.url) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def sign_in(page):
    page.get_by_label("Username").fill("reader1")
    page.get_by_label("Password").fill("a long passphrase")
    page.get_by_role("button", name="Sign in").click()


def open_study(page, study):
    page.goto(reverse("adjudication:read", args=[study.token]))
    sign_in(page)
    wait_for_item(page, answered=0)


def wait_for_item(page, answered):
    expect(page.locator("#answered")).to_have_text(f"{answered} answered")
    expect(page.locator("#reader")).to_have_attribute("data-state", "reading")


def answers():
    return list(Judgment.objects.order_by("pk").values_list("answer", flat=True))


def test_a_study_is_read_by_key_and_mouse_through_slips_and_outages(page, readers):
    open_study(page, study_with(readers[:1], keys="abcde", reads=1))
    assert (
        page.locator("#stimulus").evaluate("image => getComputedStyle(image).imageRendering") == "pixelated"
    )

    page.keyboard.down("d")
    wait_for_item(page, answered=1)
    page.keyboard.down("d")  # still held, so this is the keyboard's own repeat
    page.keyboard.up("d")
    page.get_by_role("button", name="deer", exact=True).dblclick()
    wait_for_item(page, answered=2)

    page.route("**/answer/", lambda route: route.abort())
    page.keyboard.press("?")
    expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
    page.keyboard.press("c")
    page.unroute("**/answer/")
    wait_for_item(page, answered=3)
    expect(page.get_by_text("Your answer is not saved yet")).to_be_hidden()

    page.context.clear_cookies(name="csrftoken")
    page.keyboard.press("c")
    wait_for_item(page, answered=4)

    Session.objects.all().delete()
    page.keyboard.press("d")
    page.get_by_role("link", name="Sign in again").click()
    sign_in(page)
    expect(page.get_by_role("heading", name="You have finished")).to_be_visible()
    assert answers() == [1, 2, None, 0, 1]


def test_a_long_class_list_is_searched_and_a_wait_ends_by_itself(page, readers):
    study = study_with(readers, keys="ab", classes=[f"kind {number}" for number in range(1000)])
    read(study, readers[1], 5)
    read(study, readers[1], 5)
    held = next_lease(study, readers[2]).item
    open_study(page, study)

    page.keyboard.type("kind 12")
    expect(page.get_by_role("button", name="kind")).to_have_count(11)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Waiting for others")).to_be_visible()

    read(study, readers[2], 6)
    page.get_by_role("button", name="kind 999", exact=True).click()
    expect(page.get_by_role("heading", name="You have finished")).to_be_visible()
    assert answers() == [5, 5, 12, 6, 999]
    assert held.judgments.count() == 3
