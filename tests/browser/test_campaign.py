import re

from playwright.sync_api import expect

from tests.support import campaigns as bars
from tests.support.processes import read_table


def upload(page, model, images, labels=None, classes=()):
    page.get_by_role("link", name="New campaign").first.click()
    page.get_by_label("Name", exact=True).fill("From the browser")
    page.get_by_label("Model file").set_input_files(model)
    page.get_by_label("Images file").set_input_files(images)
    if labels:
        page.get_by_label("Labels file").set_input_files(labels)
    if classes:
        page.get_by_label("Class names").evaluate(
            "field => field.closest('details')?.setAttribute('open', '')"
        )
        page.get_by_label("Class names").fill("\n".join(classes))
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="All settings").click()


def design_study(page, reads):
    """With no controls, which come at random, each reader's items are known."""
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Readers for each item").fill(str(reads))
    page.get_by_text("Expert settings").click()
    page.get_by_label("Share of controls").fill("0")


def launch_and_wait(page):
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#status")).to_have_text("Finished")


def invite_reader(page, visit, username):
    page.get_by_role("button", name="Create invitation link").click()
    page.wait_for_load_state()
    reader = visit(page.get_by_label("Send this link").input_value())
    reader.get_by_label("Username").fill(username)
    for field in reader.locator("input[type=password]").all():
        field.fill("a long enough phrase")
    reader.get_by_role("button", name="Create account").click()
    return reader


def start_judging(reader):
    reader.get_by_role("button", name="Start", exact=True).click()
    expect(reader.locator("#reader")).to_have_attribute("data-state", "reading")


def answer_both(reader, name):
    start_judging(reader)
    for _ in range(2):
        expect(reader.locator("#reader")).to_have_attribute("data-state", "reading")
        reader.get_by_role("button", name=name).click()
    reader.locator("#save").dispatch_event("click")  # rather than wait out the time for an undo
    reader.wait_for_selector("#reader:is([data-state=waiting], [data-state=spoiled], [data-state=finished])")


def test_from_upload_through_three_readers_who_disagree_to_the_funnel(evaluator, visit, tmp_path):
    (tmp_path / "bars.onnx").write_bytes(bars.model_bytes())
    (tmp_path / "bars.npz").write_bytes(bars.data_bytes(bars.ROTATION_CASES))
    page = evaluator
    upload(page, tmp_path / "bars.onnx", tmp_path / "bars.npz", classes=bars.CLASSES)
    expect(page.get_by_text("clean accuracy").first).to_be_visible()
    page.get_by_role("radio", name="Rotations and shifts").check()
    page.get_by_role("button", name="Remove translate").click()
    expect(page.get_by_role("group", name="Translate")).to_have_count(0)
    for label, value in {"Degrees from": "0", "Degrees to": "90", "Steps": "4"}.items():
        page.get_by_role("textbox", name=label).fill(value)
    page.get_by_label("Cases", exact=True).fill("0, 2")
    design_study(page, reads=2)
    launch_and_wait(page)
    expect(page.locator("#legend-contested")).to_contain_text("1 contested")
    expect(page.locator("#headline")).to_contain_text("at most 50%")
    result = page.url

    page.get_by_role("link", name="People and roles").click()
    first, second, third = (invite_reader(page, visit, f"reader{number}") for number in (1, 2, 3))
    page.goto(result)
    assert first.request.get(result).status == 404

    # The items are case 0's witness and the original of case 2, which the system gets wrong.
    answer_both(first, "across")
    answer_both(second, "down")
    expect(page.locator("#study-count")).to_contain_text("0 of 2")

    answer_both(third, "across")
    expect(page.locator("#legend-broken")).to_contain_text("1 broken")
    expect(page.locator("#headline")).to_contain_text("exactly 0%")
    expect(page.get_by_text("There were 3 readers, and all were blind.")).to_be_visible()

    page.get_by_role("link", name="See the funnel and the outcomes").click()
    for step, candidates in {"generated": 4, "feasible_failing": 2, "judged": 1, "failing": 1}.items():
        expect(page.locator(f"#funnel-{step} .num")).to_have_text([str(candidates), "1"])
    expect(page.locator("#outcome-kept_failed .num")).to_have_text(["1", "1", "1"])
    expect(page.locator("#rate-keeping")).to_contain_text("Too few")

    page.goto(result)
    page.get_by_role("link", name=re.compile("^Case 0")).click()
    for username, answer in {"reader1": "across", "reader2": "down", "reader3": "across"}.items():
        expect(page.get_by_role("row", name=username)).to_contain_text(answer)


def test_wk17a_from_the_browser_has_mipverifys_published_states(evaluator, installation, reference_data):
    mnist = reference_data / "mnist"
    files = mnist / "t10k-images-idx3-ubyte.gz", mnist / "t10k-labels-idx1-ubyte.gz"
    upload(evaluator, reference_data / "models/wk17a.onnx", *files)
    evaluator.get_by_label("Cases", exact=True).fill("0:500")
    evaluator.get_by_label("Largest change to a pixel").fill("0.1")
    launch_and_wait(evaluator)
    expect(evaluator.locator("#headline")).to_contain_text("exactly 95.2% of 500 cases")
    published = read_table(reference_data / "mipverify/wk17a-linf0.1-first500.csv")
    stored = installation.query('SELECT state FROM campaigns_case ORDER BY "index"')
    assert stored == [(row["state"],) for row in published]
