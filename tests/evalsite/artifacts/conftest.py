import pytest

from evalsite import celery
from evalsite.artifacts.location import storage_setting
from evalsite.campaigns.inputs import library
from tests.evalsite.artifacts.relay import relay


@pytest.fixture
def use_storage(settings, tmp_path, monkeypatch, db):
    """Makes this process one with these variables, in a home of this name."""
    monkeypatch.setattr(celery, "wake_workers", lambda: None)

    def use(environment, home="home"):
        settings.FILE_UPLOAD_TEMP_DIR = tmp_path / home / "incoming"
        settings.FILE_UPLOAD_TEMP_DIR.mkdir(parents=True, exist_ok=True)
        settings.STORAGES = settings.STORAGES | {"default": storage_setting(tmp_path / home, environment)}
        library.open_stored_model.cache_clear()

    return use


@pytest.fixture(scope="session")
def bucket_name(seaweed):
    """One for all, since SeaweedFS makes several volumes for each."""
    return seaweed.new_bucket()


@pytest.fixture
def network(seaweed):
    with relay(seaweed.port) as state:
        yield state


@pytest.fixture
def s3(seaweed, bucket_name, network, tmp_path):
    """The variables for an empty place in a bucket, which is reached through `network`."""
    return {
        "COUNTERPROOF_STORAGE_URL": f"s3://{bucket_name}/tests/{tmp_path.name}",
        "COUNTERPROOF_S3_ENDPOINT": network.url,
        "COUNTERPROOF_S3_ACCESS_KEY": seaweed.access_key,
        "COUNTERPROOF_S3_SECRET_KEY": seaweed.secret_key,
    }


@pytest.fixture
def folder(use_storage):
    use_storage({})


@pytest.fixture
def bucket(use_storage, s3, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    use_storage(s3)


@pytest.fixture(params=["folder", "bucket"])
def each_storage(request, db):
    request.getfixturevalue(request.param)
