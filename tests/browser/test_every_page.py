"""Every page passes axe-core, logs no error and fits a phone, with all its folded sections open."""

import pytest
from django.test.signals import template_rendered

from tests.browser.tour import PAGE_TEMPLATES, Tour
from tests.support.accessibility import BY_COLOUR, violations_in

WIDE, NARROW = {"width": 1280, "height": 1600}, {"width": 360, "height": 800}
BY_WIDTH = ["scrollable-region-focusable", "button-name", "link-name"]

# Polling is stopped once the parts have loaded, so that nothing is replaced while axe-core reads it.
UNFOLD = """async () => {
    const pause = () => new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
    do {
        for (const fold of document.querySelectorAll('details')) fold.open = true;
        await pause();
    } while (document.querySelector('.htmx-request, details:not([open], [name])'));
    document.addEventListener('htmx:beforeRequest', event => event.preventDefault());
}"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


class Inspector:
    """One tab for all the pages, since opening one costs more than loading a page."""

    def __init__(self, browser):
        self.page, self.errors = browser.new_page(), []
        self.page.set_default_timeout(120_000)
        self.page.on("console", self._note)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def sign_in(self, cookies, site):
        self.page.context.clear_cookies(name="sessionid")
        self.page.context.add_cookies(
            [{"name": name, "value": cookies[name], "url": site} for name in cookies]
        )

    def faults_at(self, address, status=200):
        self.page.set_viewport_size(WIDE)
        if (answered := self.page.goto(address).status) != status:
            return [f"status {answered}"]
        self.page.evaluate(UNFOLD)
        faults = violations_in(self.page, "light")
        self.page.set_viewport_size(NARROW)
        faults += violations_in(self.page, "dark", BY_COLOUR + BY_WIDTH)
        if overflow := self.page.evaluate(OVERFLOW):
            faults.append(f"{overflow} px too wide for a phone")
        errors, self.errors = self.errors, []
        return faults + errors

    def _note(self, message):
        """Chromium logs a page's own status, which is checked apart."""
        is_own_status = "status of" in message.text and message.location["url"] == self.page.url
        if message.type == "error" and not is_own_status:
            self.errors.append(f"console: {message.text} ({message.location['url']})")


@pytest.fixture
def inspector(browser):
    inspector = Inspector(browser)
    yield inspector
    inspector.page.close()


@pytest.fixture
def rendered():
    names = set()

    def note(template, **_):
        names.add(template.name)

    template_rendered.connect(note)
    yield names
    template_rendered.disconnect(note)


@pytest.mark.urls("tests.browser.tour")
def test_every_page(inspector, live_server, rendered, tmp_path):
    tour, faults = Tour(tmp_path), {}
    stops = tour.stops()
    rendered.clear()
    for stop in stops:
        inspector.sign_in(tour.world.cookies[stop.who], live_server.url)
        faults[stop] = inspector.faults_at(live_server.url + stop.address, stop.status)
    unseen = sorted(set(PAGE_TEMPLATES) - rendered)

    for key in ("pk", "proved"):
        report = tmp_path / f"report-{key}.html"
        report.write_bytes(tour.get("auditor", tour.address("campaigns:report_export", pk=key)).content)
        faults[report.name] = inspector.faults_at(report.as_uri())

    lines = [f"{place}: {fault}" for place, found in faults.items() for fault in found]
    lines += [f"{name} was never shown: add a stop to tour.py" for name in unseen]
    assert not lines, "\n".join(lines)


def test_each_kind_of_fault_is_noticed(browser, inspector, tmp_path):
    browser.tolerate("thrown")
    page = tmp_path / "faulty.html"
    page.write_text(
        """<!doctype html><html lang="en"><title>Faulty</title>
        <style>@media (prefers-color-scheme: dark) { p { color: #eee; background: #fff } }</style>
        <p style="width: 400px">Too wide, and too pale in the dark</p>
        <details><summary>Folded</summary><input></details>
        <script>console.error("logged"); throw Error("thrown")</script>"""
    )
    faults = "\n".join(inspector.faults_at(page.as_uri()))
    for expected in ("light: label", "dark: color-contrast", "too wide", "console: logged", "thrown"):
        assert expected in faults
