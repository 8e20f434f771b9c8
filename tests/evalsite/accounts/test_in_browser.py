from django.urls import reverse
from playwright.sync_api import expect

from evalsite.accounts.sign_in_links import sign_in_path
from tests.support.accessibility import violations

INJECTED = """<script>window.ran = "script"</script><img src="/static/favicon.svg" onload="window.ran = 'handler'">
<p id="styled" style="display: none">Styled</p><base href="/elsewhere/">"""


def test_injected_markup_is_inert(browser, live_server, settings):
    """As if a template had forgotten to escape. The same page with no policy shows that the markup would work."""
    browser.tolerate("Content Security Policy")
    settings.TEMPLATES = [injecting(settings.TEMPLATES[0])]
    found = {}
    for bypass in (False, True):
        page = browser.new_page(bypass_csp=bypass)
        page.goto(live_server.url + reverse("accounts:sign-in"))
        is_styled = page.locator("#styled").is_hidden()
        found[bypass] = [
            page.evaluate("window.ran"),
            is_styled,
            "elsewhere" in page.evaluate("document.baseURI"),
        ]
        page.close()
    assert found == {False: [None, False, False], True: ["handler", True, True]}
    assert any("inline script" in error for error in browser.errors)


def injecting(engine):
    page = {"accounts/sign_in.html": f'<link rel="icon" href="/static/favicon.svg">{INJECTED}'}
    loaders = [("django.template.loaders.locmem.Loader", page)]
    return engine | {"APP_DIRS": False, "OPTIONS": {"loaders": loaders}}


def test_an_administrator_resets_a_password_and_removes_its_owner(browser, live_server, admin_user, member):
    office, home = browser.new_page(), browser.new_page()
    office.goto(live_server.url + sign_in_path(admin_user))
    office.get_by_role("button", name="Sign in").click()
    office.get_by_role("link", name="People").click()
    office.get_by_role("link", name="reader1").click()
    office.get_by_role("button", name="Create reset link").click()
    home.goto(office.get_by_label("Send this link to reader1").input_value())
    assert violations(office) == []

    home.get_by_label("New password").fill("another passphrase")
    home.get_by_label("Repeat it").fill("another passphrase")
    home.get_by_role("button", name="Save password").click()
    expect(home.get_by_text("Your password is saved")).to_be_visible()

    office.get_by_text("Remove from this installation").click()
    office.get_by_role("button", name="Remove this member").click()
    expect(office.get_by_text("reader1 has been removed")).to_be_visible()
    home.reload()
    expect(home.get_by_role("heading", name="Sign in")).to_be_visible()
    office.close()
    home.close()
