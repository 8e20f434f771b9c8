import pytest
from django.conf import settings

from adjudication import signals
from tests.adjudication.paging import new_tab
from tests.adjudication.test_routes import signed_in


@pytest.fixture(autouse=True)
def no_other_receivers(monkeypatch):
    """These studies belong to no campaign."""
    for signal in [signals.items_resolved, signals.study_changed, signals.items_expected]:
        monkeypatch.setattr(signal, "receivers", [])


@pytest.fixture
def readers(django_user_model):
    return [django_user_model.objects.create_user(f"reader{number}") for number in range(1, 5)]


@pytest.fixture
def visit(browser, live_server):
    """Opens a study as a signed-in user, in a browser of their own."""
    contexts = []

    def open_study(study, user, **device):
        context = browser.new_context(base_url=live_server.url, **device)
        contexts.append(context)
        session = {"name": settings.SESSION_COOKIE_NAME, "value": signed_in(user).session.session_key}
        context.add_cookies([session | {"url": live_server.url}])
        return new_tab(context, study)

    yield open_study
    for context in contexts:
        context.close()
