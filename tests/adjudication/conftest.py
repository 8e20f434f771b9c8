import pytest

from adjudication.signals import item_resolved


@pytest.fixture(autouse=True)
def no_other_receivers(monkeypatch):
    """These studies belong to no campaign."""
    monkeypatch.setattr(item_resolved, "receivers", [])


@pytest.fixture
def readers(django_user_model):
    return [django_user_model.objects.create_user(f"reader{number}") for number in range(1, 5)]
