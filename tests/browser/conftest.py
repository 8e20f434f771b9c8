import pytest
from playwright.sync_api import expect

PATIENCE_MS = 240_000


@pytest.fixture
def visit(browser):
    """Opens an address as a new person, with cookies of their own."""
    contexts = []
    expect.set_options(timeout=PATIENCE_MS)

    def open_page(address):
        contexts.append(browser.new_context())
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def evaluator(installation, visit):
    """The administrator's page on a new installation, with a real server and two real workers."""
    with installation.serve("--workers", 2) as (_, link):
        page = visit(link)
        page.get_by_role("button", name="Sign in").click()
        yield page
