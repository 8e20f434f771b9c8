import io

import numpy as np
from playwright.sync_api import expect

from tests.support import campaigns as bars
from tests.support.campaigns import ACROSS, DOWN

# Noise alone hardly ever hides a bar of 0.4. A change of 0.3 takes about 0.6 from its lead, and so breaks all
# but the brightest, which is the first of each set.
HELD_OUT = [(ACROSS, 1.0, ACROSS), (DOWN, 0.4, DOWN), (ACROSS, 0.42, ACROSS)]
DEVELOPMENT = [(DOWN, 1.0, DOWN), (ACROSS, 0.41, ACROSS), (DOWN, 0.43, DOWN)]


def build_the_system(page, folder):
    (folder / "bars.onnx").write_bytes(bars.model_bytes())
    # Large enough for the progress bar and for a worker. Two arrays could be the images, so it is asked which.
    arrays = np.load(io.BytesIO(bars.data_bytes(HELD_OUT + DEVELOPMENT)))
    spare = np.zeros((220_000, 9, 9), np.uint8)
    np.savez(folder / "bars.npz", bars=arrays["images"], spare=spare, labels=arrays["labels"])
    page.get_by_role("link", name="New campaign").first.click()
    page.get_by_label("Name", exact=True).fill("Noise, then quantise")
    page.get_by_label("Model file").set_input_files(folder / "bars.onnx")
    page.get_by_label("Images file").set_input_files(folder / "bars.npz")
    page.locator("summary", has_text="Stages and defences").click()
    page.get_by_role("button", name="Add noise").click()
    page.get_by_label("Standard deviation").fill("0.1")
    page.get_by_role("button", name="Add quantize").click()
    page.get_by_label("Levels").fill("8")
    page.get_by_role("button", name="Continue").click()
    page.locator("#question input[value=bars]").check()
    expect(page.get_by_label("Levels")).to_have_value("8")
    page.get_by_role("button", name="Answer and continue").click()
    page.get_by_role("link", name="All settings").click()
    expect(page.get_by_text("clean accuracy").first).to_be_visible()
    page.locator("#threat-fields").get_by_label("epsilon").fill("0.3")
    page.get_by_role("button", name="Continue").click()


def test_a_flagged_generic_suite_is_remedied_frozen_and_run_on_the_held_out_set(evaluator, tmp_path):
    page = evaluator
    build_the_system(page, tmp_path)
    page.get_by_role("link", name="Develop the attack").click()
    page.get_by_label("Development cases").fill("3:6")
    page.get_by_role("button", name="Set these aside").click()
    page.get_by_role("button", name="Try generic suite").click()

    generic = page.get_by_role("row", name="Generic suite")
    expect(generic.get_by_role("button", name="Use these attacks")).to_be_visible()
    expect(generic).to_contain_text("3 of 3")
    finding = page.get_by_role("listitem").filter(has_text="The gradients are zero")
    expect(finding).to_contain_text("quanti")
    finding.get_by_role("button", name="Run the remedy").click()
    page.get_by_role("link", name="Back to all trials").click()

    remedied = page.get_by_role("row", name="Adaptive attack")
    expect(remedied.get_by_role("button", name="Use these attacks")).to_be_visible()
    expect(remedied).to_contain_text("1 of 3")
    expect(finding).to_contain_text("Answered")
    remedied.get_by_role("button", name="Use these attacks").click()
    expect(page.locator("#held-out")).to_contain_text("No campaign here has reported on these held-out cases")
    page.get_by_role("button", name="Launch").click()

    expect(page.locator("#status")).to_have_text("Finished")
    expect(page.locator("#legend-broken")).to_contain_text("2 broken")
    expect(page.locator("#expected")).to_contain_text("33.")
    expect(page.get_by_text("The held-out set has been used once")).to_be_visible()
    page.get_by_role("link", name="Searches", exact=True).click()
    page.get_by_role("link", name="Trials").click()
    expect(remedied).to_contain_text("Frozen")
