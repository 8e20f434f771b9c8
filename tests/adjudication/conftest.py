import pytest

from adjudication import signals


@pytest.fixture(autouse=True)
def no_other_receivers(monkeypatch):
    """These studies belong to no campaign."""
    for signal in [signals.items_resolved, signals.study_changed, signals.items_expected]:
        monkeypatch.setattr(signal, "receivers", [])


@pytest.fixture
def readers(django_user_model):
    return [django_user_model.objects.create_user(f"reader{number}") for number in range(1, 5)]
