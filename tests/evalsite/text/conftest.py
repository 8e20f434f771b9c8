import pytest
from django.contrib.auth.models import User

from evalsite.campaigns import lifecycle
from evalsite.campaigns.inputs import depositing, drafts
from tests.support import text


@pytest.fixture(autouse=True)
def no_broker(monkeypatch):
    monkeypatch.setattr(lifecycle, "wake_workers", lambda: None)


@pytest.fixture
def evaluator(db, client):
    """Signed in on `client`."""
    user = User.objects.create_user("evaluator")
    client.force_login(user)
    return user


@pytest.fixture
def make_draft(evaluator, tmp_path):
    def make(document, rows=text.ROWS, classes=text.CLASSES):
        model_file = depositing.add_model("classifier", text.save_classifier(tmp_path, classes), evaluator)
        data_file = depositing.add_data("reviews.csv", text.table(rows), "", None, evaluator)
        return drafts.create_draft(document, model_file, data_file, evaluator)

    return make
