import shutil

import pytest
from playwright.sync_api import expect

from evalsite.campaigns import lifecycle
from evalsite.campaigns.models import Campaign
from tests.browser.test_campaign import design_study, invite_reader, start_judging
from tests.support import campaigns, text
from tests.support.accessibility import violations

# Replacing "good" with a synonym keeps the first label; replacing "awful" with "lovely" changes the second.
ROWS = [("The <b>film</b>  was good.", 1), ("Fine, but a truly awful film", 0)]
WORD_LIST = "good, decent\nawful, lovely\n"
KEYS = {"The <b>film</b>  was decent.": "p", "Fine, but a truly lovely film": "p"}
KEYS |= {original: "np"[label] for original, label in ROWS}
FUNNEL = {"generated": 2, "feasible": 2, "judged": 2, "label_preserving": 1, "failing": 1}


def set_up(page, folder):
    archive = shutil.make_archive(folder / "classifier", "zip", text.save_classifier(folder / "classifier"))
    (folder / "reviews.csv").write_bytes(text.table(ROWS, names=True))
    (folder / "words.csv").write_text(WORD_LIST)
    page.get_by_role("link", name="New campaign").first.click()
    page.get_by_label("Model file").set_input_files(archive)
    page.get_by_label("Texts or images file").set_input_files(folder / "reviews.csv")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="All settings").click()
    expect(page.get_by_text("100% clean accuracy")).to_be_visible()
    page.get_by_role("button", name="Add your own word list").click()
    expect(page.get_by_label("Word list", exact=True)).to_be_visible()
    for edit in ("look-alike letters", "swapped letters", "keyboard typos"):
        page.get_by_role("button", name=f"Remove {edit}").click()
        expect(page.get_by_role("group", name=edit)).to_have_count(0)
    expect(page.locator(".htmx-settling, .htmx-added")).to_have_count(0)
    page.get_by_label("Word list", exact=True).set_input_files(folder / "words.csv")
    expect(page.get_by_role("region", name="Live examples")).to_contain_text("was decent")
    design_study(page, reads=1)


@pytest.fixture
def page(live_server, admin_user, visit, monkeypatch):
    """The site and its worker share this process, which saves importing transformers into two more."""
    monkeypatch.setattr(lifecycle, "wake_workers", lambda: None)
    page = visit(live_server.url)
    page.get_by_label("Username").fill(admin_user.username)
    page.get_by_label("Password").fill("password")
    page.get_by_role("button", name="Sign in").click()
    return page


def test_a_text_campaign_from_set_up_through_judging_to_the_funnel(page, visit, tmp_path):
    set_up(page, tmp_path)
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#status")).to_have_text("Running")
    campaigns.finish(Campaign.objects.get())
    expect(page.locator("#legend-contested")).to_contain_text("2 contested")

    page.get_by_role("link", name="People and roles").click()
    reader = invite_reader(page, visit, "reader")
    start_judging(reader)
    for _ in KEYS:
        expect(reader.locator("#reader")).to_have_attribute("data-state", "reading")
        reader.keyboard.press(KEYS[reader.locator("#stimulus").inner_text()])
    expect(reader.get_by_role("heading", name="You have finished")).to_be_visible()

    page.get_by_role("link", name="Validity", exact=True).click()
    for step, count in FUNNEL.items():
        expect(page.locator(f"#funnel-{step} .num")).to_have_text([str(count)] * 2)
    page.get_by_role("link", name="Result", exact=True).click()
    expect(page.locator("#legend-broken")).to_contain_text("1 broken")
    page.locator("#tile-0").click()
    expect(page.locator("#artifact-text ins")).to_have_text("decent.")
    assert violations(page) == []
