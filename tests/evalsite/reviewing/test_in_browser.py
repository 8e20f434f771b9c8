from playwright.sync_api import expect

from evalsite.campaigns.showing import gallery
from tests.evalsite.pages.looking import url
from tests.support.accessibility import violations

expect.set_options(timeout=30_000)


def test_keys_page_through_a_filter_and_the_flicker_can_be_stopped(
    browser, live_server, finished, auditor, monkeypatch
):
    monkeypatch.setattr(gallery, "PAGE_SIZE", 1)
    page = browser.new_page()
    page.context.add_cookies(
        [{"name": "sessionid", "value": auditor.session.session_key, "url": live_server.url}]
    )

    def press(key):
        with page.expect_navigation():
            page.keyboard.press(key)

    page.goto(live_server.url + url("cases", finished))
    page.get_by_text("More filters").click()
    page.get_by_label("Step of the funnel").select_option("failing")
    expect(page.get_by_text("Page 1 of 2")).to_be_visible()
    page.get_by_text("More filters").click()
    press("ArrowRight")
    page.locator("#tile-3").click()

    flicker, artifact = page.locator("#flicker"), page.get_by_alt_text("Flicker, second frame")
    page.wait_for_load_state()
    expect(artifact).to_be_hidden()
    flicker.get_by_role("button", name="Play").click()
    expect(artifact).to_be_visible()
    press("ArrowLeft")
    expect(page.get_by_role("heading", level=1)).to_have_text("Case 2")
    expect(flicker.get_by_role("button", name="Pause")).to_be_visible()

    page.emulate_media(reduced_motion="reduce")
    expect(flicker.get_by_role("button", name="Play")).to_be_visible()
    flicker.get_by_role("button", name="Play").click()
    press("ArrowRight")
    expect(flicker.get_by_role("button", name="Play")).to_be_visible()
    flicker.get_by_role("button", name="Swap").click()
    expect(artifact).to_be_visible()

    page.get_by_label("Comment or reason").fill("Half a thought")
    page.get_by_role("heading", level=1).click()
    page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name="Flag this case").click()
    expect(page.locator("#review").get_by_text("Flagged")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("Case 3")
    assert violations(page) == []
    page.close()
