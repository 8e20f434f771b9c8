"""Driving the reader's page in a browser."""

from django.urls import reverse
from playwright.sync_api import expect

from adjudication.models import Judgment

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
HOSTILE = (
    '  <img src=x onerror="alert(1)">  two  spaces\n\u202egnidne\x00 \U0001f600' + "\u0301" * 300 + "w" * 300
)
GREY = 0x77
CIFAR = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]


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
