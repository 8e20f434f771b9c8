"""axe-core's verdict on a Playwright page."""

from axe_playwright_python.sync_playwright import Axe

GRAVE = {"serious", "critical"}


def violations(page):
    """A line for each serious or critical violation on the page as it stands, in light and in dark."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        rules = page.evaluate("axe.run({resultTypes: ['violations']}).then(results => results.violations)")
        grave = [(rule["id"], node) for rule in rules if rule["impact"] in GRAVE for node in rule["nodes"]]
        found += [f"{scheme}: {rule} at {node['target']}: {node['failureSummary']}" for rule, node in grave]
    return found
