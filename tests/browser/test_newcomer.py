from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support import campaigns as bars
from tests.support.accessibility import violations
from tests.support.campaigns import ACROSS, DOWN

# A change of 0.1 takes 0.2 from a bar's lead, so it breaks the two faint ones.
CASES = [(ACROSS, 1.0, ACROSS), (DOWN, 0.1, DOWN), (DOWN, 0.9, DOWN), (ACROSS, 0.1, ACROSS)]


def test_five_screens_lead_from_the_link_to_a_defended_systems_result(installation, visit, tmp_path):
    (tmp_path / "bars.onnx").write_bytes(bars.model_bytes())
    (tmp_path / "bars.npz").write_bytes(bars.data_bytes(CASES * 2))
    with installation.serve("--workers", 1) as (_, link):
        page, screens, errors = visit(link), {urlsplit(link).path}, []
        page.on("framenavigated", lambda frame: screens.add(urlsplit(frame.url).path))
        page.on("pageerror", lambda error: errors.append(error))
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("link", name="New campaign").first.click()

        page.get_by_label("Model file").set_input_files(tmp_path / "bars.onnx")
        page.get_by_label("Images file").set_input_files(tmp_path / "bars.npz")
        page.locator("summary", has_text="Stages and defences").click()
        page.get_by_role("button", name="Add normalize").click()
        page.get_by_label("Mean", exact=True).fill("0.1")
        page.get_by_label("Standard deviation").fill("0.3")
        page.get_by_role("button", name="Add jpeg").click()
        page.get_by_label("Quality").fill("95")
        page.get_by_role("button", name="Continue").click()

        expect(page.get_by_text("100% clean accuracy")).to_be_visible()
        expect(page.get_by_role("radio", name="Prove small pixel changes")).to_be_disabled()
        page.get_by_label("Number of cases").fill("4")
        page.get_by_role("radio", name="Attack my defence").check()
        expect(page.locator("#plan:not([inert])")).to_contain_text("4 cases does bars.onnx behind JPEG")
        expect(page.locator("#estimate")).to_contain_text("About")
        assert violations(page) == []
        page.get_by_role("button", name="Launch").click()

        expect(page.locator("#status")).to_have_text("Finished")
        expect(page.locator("#headline")).to_contain_text("at most 50% of 4 cases")
        assert len(screens) <= 5 and errors == []
