import pytest
from playwright.sync_api import expect

from evalsite.campaigns.models import Campaign
from tests.evalsite.setup.pages import url
from tests.evalsite.setup.test_attachments import detector
from tests.support import campaigns
from tests.support.accessibility import violations


def choose(page, label, name, content):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


@pytest.fixture
def page(browser, live_server, client, evaluator):
    page = browser.new_page()
    page.context.add_cookies(
        [{"name": "sessionid", "value": client.session.session_key, "url": live_server.url}]
    )
    yield page
    page.close()


def test_the_form_is_kept_and_the_picture_is_live(page, live_server):
    page.goto(live_server.url + url("new"))
    page.get_by_label("Name", exact=True).fill("Bars")
    choose(page, "Model file", "cut.onnx", campaigns.model_bytes()[:500])
    choose(page, "Texts or images file", "bars.npz", campaigns.data_bytes(campaigns.LINF_CASES))
    page.locator("summary", has_text="Stages and defences").click()
    page.get_by_role("button", name="Add quantize").click()
    page.get_by_label("Levels").fill("64")
    page.get_by_role("button", name="Continue").click()

    expect(page.get_by_label("Model file")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_label("Levels")).to_have_value("64")
    choose(page, "Model file", "bars.onnx", campaigns.model_bytes())
    page.get_by_label("Name", exact=True).press("Enter")

    page.get_by_role("link", name="All settings").click()
    expect(page.get_by_text("83.33% clean accuracy")).to_be_visible()
    page.get_by_text("How the files were read").click()
    page.locator("dl.facts").scroll_into_view_if_needed()
    expect(page.locator("dl.facts")).to_contain_text("cannot reason about the quantize stage")
    picture = page.get_by_role("region", name="Live picture")
    before = picture.get_by_role("img").nth(1).get_attribute("src")
    page.locator("#threat-fields").get_by_label("epsilon").fill("0.4")
    expect(picture).to_contain_text("up to 0.4")
    assert picture.get_by_role("img").nth(1).get_attribute("src") != before

    page.get_by_role("radio", name="Rotations and shifts").check()
    page.get_by_role("button", name="Remove translate").click()
    expect(page.get_by_role("group", name="Translate")).to_have_count(0)
    page.locator("#id-data-cases").fill("0:4")
    page.get_by_label("Degrees to").fill("90")
    expect(picture).to_contain_text("Rotations from -30 to 90 degrees.")
    page.get_by_role("button", name="Continue").click()

    expect(page.locator("#people-needed")).to_contain_text("4 to 6 readers")
    page.get_by_role("radio", name="Paired comparison").check()
    expect(page.locator("#people-needed")).to_contain_text("2 to 3 readers")
    page.get_by_role("button", name="Choose from 2 spare examples").click()
    page.get_by_role("button", name="example 5").click()
    page.get_by_label("Note for example 5").fill("A faint bar")
    assert violations(page) == []
    page.get_by_role("button", name="Continue").click()

    expect(page.get_by_role("button", name="Launch")).to_be_visible()
    draft = Campaign.objects.get(name="Bars").draft
    assert draft["threat"]["transforms"] == [{"kind": "rotate", "degrees": [-30, 90], "grid": 5}]
    assert draft["validity"]["examples"] == [{"case": 5, "note": "A faint bar"}]
    assert draft["system"]["stages"] == [{"kind": "quantize", "levels": 64}]


def test_a_defence_is_built_while_its_picture_follows(page, live_server, draft):
    page.goto(live_server.url + url("setup-system", draft))
    page.locator("summary", has_text="Stages and defences").click()
    page.get_by_role("button", name="Add noise").click()
    picture = page.get_by_role("region", name="Stage by stage")
    noisy = picture.get_by_role("img", name="Gaussian noise").first
    first_draw = noisy.get_attribute("src")
    picture.get_by_role("button", name="Another draw").click()
    expect(noisy).not_to_have_attribute("src", first_draw)
    page.get_by_role("checkbox", name="Several draws for each answer").check()

    page.get_by_role("radio", name="A second model").check()
    choose(page, "Detector", "detector.onnx", detector(bias=5))
    expect(page.get_by_text("Use detector.onnx, which is uploaded")).to_be_visible()
    page.get_by_label("Threshold", exact=True).fill("0.9")
    expect(picture).to_contain_text("Rejected")
    page.get_by_role("button", name="Continue").click()

    expect(page.get_by_text("100% rejected")).to_be_visible()
    page.locator("#threat-fields").get_by_label("Attacker's access").select_option("labels")
    expect(page.get_by_role("checkbox", name="Proof")).not_to_be_checked()
    assert Campaign.objects.get().draft["system"]["aggregate"] == {"kind": "vote", "draws": 10}
