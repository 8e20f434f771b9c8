"""What a reader sees of an item in a real browser, on a desktop and on a phone."""

import io
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from adjudication.choices import UNUSABLE
from adjudication.design import Design, Mode
from adjudication.models import Medium
from tests.adjudication.paging import (
    CIFAR,
    GREY,
    HOSTILE,
    PHONE,
    answers,
    expect_heading,
    press,
    save_now,
    wait_for,
)
from tests.adjudication.test_routes import new_study, offer
from tests.support.accessibility import violations


def on_screen(frame):
    """The pixels [C, H, W] that the browser drew in a frame, without the grey around them."""
    drawn = np.asarray(Image.open(io.BytesIO(frame.screenshot())).convert("RGB")).transpose(2, 0, 1)
    rows, columns = np.nonzero((drawn < GREY - 8).all(axis=0))
    return drawn[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def assert_enlarged(frame, pixels):
    drawn = on_screen(frame)
    scale = drawn.shape[1] // pixels.shape[1]
    np.testing.assert_array_equal(drawn, pixels.repeat(scale, axis=1).repeat(scale, axis=2))
    return scale


@pytest.mark.parametrize("device", [{}, PHONE | {"device_scale_factor": 3}])
def test_a_pair_is_drawn_pixel_for_pixel_and_upright(visit, readers, device):
    """Unlike a real phone, an emulated one rounds sizes to CSS pixels, so the sides are multiples of 3."""
    changed, original = np.random.default_rng(0).integers(0, 100, (2, 3, 12, 21), dtype=np.uint8)
    study = new_study(readers[:1], "", Design(Mode.PAIRED, reads=1))
    offer(study, "a", changed, original=original)
    page = visit(study, readers[0], **device)
    wait_for(page, "reading")
    frames = page.locator("#reference"), page.locator("#stimulus")
    scale = assert_enlarged(frames[0], original)
    assert assert_enlarged(frames[1], changed) == scale > 8
    left, right = (frame.bounding_box() for frame in frames)
    assert left["y"] == right["y"] and left["x"] < right["x"]
    page.get_by_role("button", name="Zoom out").click()
    assert assert_enlarged(frames[1], changed) == scale // 2
    assert violations(page) == []


def assert_within_reach(page, width, height):
    """The picture and every control are on one screen, and no control is smaller than a thumb."""
    page.set_viewport_size({"width": width, "height": height})
    for part in page.locator("#reader :is(button, a, .reader-frame):visible").all():
        box = part.bounding_box()
        assert min(box["width"], box["height"]) >= 44, part.inner_text()
        assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= height - box["height"]
    assert page.locator("#stimulus").bounding_box()["height"] >= 200


def test_a_phone_holds_the_picture_every_answer_and_the_progress_either_way_up(visit, readers):
    study = new_study(readers[:1], "abcdefgh", Design(reads=1), classes=CIFAR)
    study.enrolments.update(quota=2)
    page = visit(study, readers[0], **PHONE)
    wait_for(page, "reading")
    page.wait_for_function(
        "() => performance.getEntries().filter(({name}) => name.endsWith('/next/')).length == 2"
    )
    assert_within_reach(page, 640, 360)
    assert_within_reach(page, 360, 640)
    page.clock.install()
    page.clock.pause_at(time.time() + 3600)  # so that the time for an undo never runs out
    page.get_by_role("button", name="automobile").tap()
    expect(page.get_by_role("progressbar", name="1 of 2 answered")).to_have_attribute("value", "1")
    expect(page.locator(".reader-undo:visible")).to_contain_text("“automobile”")
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator("#answered")).to_have_text("0 of 2 answered")
    page.clock.resume()
    for name in ("Skip", "ship", "bird"):
        wait_for(page, "reading")
        page.get_by_role("button", name=name, exact=True).tap()
    save_now(page)
    expect_heading(page, "You have finished")
    expect(page.locator("#answered")).to_have_text("2 of 2 answered")
    assert answers() == [8, 2]


def test_a_large_image_says_that_it_is_reduced_and_zooms_to_every_pixel(visit, readers):
    pixels = np.full((3, 900, 1200), GREY, np.uint8)
    middle = pixels[:, 430:470, 570:630] = np.random.default_rng(0).integers(0, 100, (3, 40, 60))
    study = new_study(readers[:1], "")
    offer(study, "a", pixels)
    page = visit(study, readers[0])
    expect(page.get_by_text("Reduced to fit")).to_be_visible()
    press(page, "+")
    np.testing.assert_array_equal(on_screen(page.locator("#stimulus")), middle)


def test_a_hostile_text_is_shown_as_it_is_within_a_phones_screen(visit, readers):
    study = new_study(readers[:1], "", Design(Mode.PAIRED, reads=1), medium=Medium.TEXT)
    offer(study, "a", HOSTILE, original="<b>plain</b>")
    page = visit(study, readers[0], **PHONE)
    wait_for(page, "reading")
    for slot, text in {"#stimulus": HOSTILE, "#reference": "<b>plain</b>"}.items():
        assert page.locator(slot).evaluate("box => [box.innerText, box.children.length]") == [text, 0]
    assert HOSTILE in page.locator("#announcer").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "image" not in page.locator("#reader").text_content().lower()
    assert violations(page) == []
    page.get_by_role("button", name="Unusable").tap()
    save_now(page)
    expect_heading(page, "You have finished")
    assert answers() == [UNUSABLE]
