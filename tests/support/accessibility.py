"""axe-core's verdict on a Playwright page."""

from axe_playwright_python.sync_playwright import Axe

GRAVE = {"serious", "critical"}
BY_COLOUR = ["color-contrast", "link-in-text-block"]
RUN = """rules => axe
    .run({resultTypes: ['violations'], ...(rules && {runOnly: rules})})
    .then(results => results.violations)"""


def violations(page):
    """A line for each serious or critical violation on the page as it stands, in light and in dark."""
    return violations_in(page, "dark", BY_COLOUR) + violations_in(page, "light")


def violations_in(page, scheme, rules=None):
    """Of these rules, or of all. The page is left in that colour scheme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    page.emulate_media(color_scheme=scheme)
    return [
        f"{scheme}: {rule['id']} at {node['target']}: {node['failureSummary']}"
        for rule in page.evaluate(RUN, rules)
        if rule["impact"] in GRAVE
        for node in rule["nodes"]
    ]
