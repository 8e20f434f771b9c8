"""Artifacts in an S3-compatible bucket. A small one takes one request, on a connection that stays open."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.parsers import ResponseParserError
from django.core.files import File
from storages.backends.s3 import S3Storage
from urllib3.exceptions import HTTPError

from evalsite.artifacts import location
from evalsite.artifacts.cache import Cache
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.artifacts.storage import ArtifactStorage

IN_ONE_REQUEST = 8 * 2**20
USUAL = Config(
    connect_timeout=5,
    read_timeout=20,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=32,
    signature_version="s3v4",
    defaults_mode="legacy",  # "auto", which the environment could choose, asks the metadata address
    ignore_configured_endpoint_urls=True,
    request_checksum_calculation="when_required",  # many servers know none of the newer checksums
    response_checksum_validation="when_required",
)
IMPATIENT = USUAL.merge(Config(connect_timeout=2, read_timeout=3, retries={"total_max_attempts": 1}))

FULL = ("QuotaExceeded", "InsufficientStorage", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "507")
KEYS = f"Check {location.ACCESS_KEY} and {location.SECRET_KEY}"
WHERE = f"Check that it is running, and that {location.ENDPOINT} is its address"
ADVICE = {
    "NoSuchBucket": f"Create the bucket, or correct {location.URL}",
    "InvalidAccessKeyId": KEYS,
    "SignatureDoesNotMatch": KEYS,
    "AccessDenied": f"{KEYS}, and that they may list, read, write and delete there",
    "AuthorizationHeaderMalformed": f"Check {location.REGION}",
    "PermanentRedirect": f"Check {location.REGION}",
    "RequestTimeTooSkewed": "Set this machine's clock",
}


class Bucket(ArtifactStorage, S3Storage):
    is_shared = True
    cache: Cache

    def __init__(self, cache_folder: Path, cache_bytes: int, **options: Any) -> None:
        S3Storage.__init__(self, security_token=None, session_profile=None, client_config=USUAL, **options)
        self.cache = Cache(cache_folder, cache_bytes)
        self._made: dict[tuple[int, Config], Any] = {}
        self._making = threading.Lock()

    @property
    def address(self) -> str:
        return f"s3://{self.bucket_name}/{self.location}".rstrip("/")

    @property
    def drafts(self) -> Path:
        return self.cache.folder

    @property
    def connection(self) -> Any:
        """One for the process. django-storages makes one for each thread, which costs a hundred requests."""
        return self._resource(USUAL)

    @property
    def bucket(self) -> Any:
        return self.connection.Bucket(self.bucket_name)

    def _open(self, name: str, mode: str = "rb") -> File:
        with self._reaching():
            reply = self._from_s3(self.connection.meta.client.get_object(**self._key(name)), "ETag")
        return File(cast(IO[bytes], _Download(reply["Body"], self)))

    def _save(self, name: str, content: File) -> str:
        with self._reaching():
            if content.size > IN_ONE_REQUEST:
                return str(super()._save(name, content))
            body = b"".join(content.chunks())
            self._from_s3(self.connection.meta.client.put_object(**self._key(name), Body=body), "ETag")
        return name

    def delete(self, name: str) -> None:
        with self._reaching():
            S3Storage.delete(self, name)

    def exists(self, name: str) -> bool:
        return self._listed(name) is not None

    def size(self, name: str) -> int:
        if (found := self._listed(name)) is None:
            raise FileNotFoundError(name)
        return int(found["Size"])

    def entries(self, folder: str = "") -> Iterator[tuple[str, int, datetime]]:
        with self._reaching():
            pages = self.connection.meta.client.get_paginator("list_objects_v2")
            for page in pages.paginate(
                Bucket=self.bucket_name, Prefix=self._root + (folder and f"{folder}/")
            ):
                for each in self._from_s3(page, "Name").get("Contents", ()):
                    yield each["Key"].removeprefix(self._root), each["Size"], each["LastModified"]

    def require_reachable(self) -> None:
        self._listed("")

    def probe(self) -> None:
        self._listed("", IMPATIENT)

    @property
    def _root(self) -> str:
        return f"{self.location}/" if self.location else ""

    def _key(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket_name, "Key": self._root + name}

    def _listed(self, name: str, config: Config = USUAL) -> dict[str, Any] | None:
        """The answer to a HEAD has no body, so it would not tell a missing file from a missing bucket."""
        with self._reaching():
            client, key = self._resource(config).meta.client, self._root + name
            page = self._from_s3(
                client.list_objects_v2(Bucket=self.bucket_name, Prefix=key, MaxKeys=1), "Name"
            )
        return next((each for each in page.get("Contents", ()) if each["Key"] == key), None)

    def _resource(self, config: Config) -> Any:
        """A forked process must not share its parent's connections."""
        with self._making:
            if (key := (os.getpid(), config)) not in self._made:
                place = {"region_name": self.region_name, "endpoint_url": self.endpoint_url}
                self._made[key] = self._create_session().resource("s3", config=config, **place)
            return self._made[key]

    def _from_s3(self, reply: dict[str, Any], sign: str) -> dict[str, Any]:
        """A proxy's own page must not pass for an artifact, nor its "200 OK" for having stored one."""
        if sign not in reply:
            raise self._outage("what answered is not S3", WHERE)
        return reply

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            raise self._refusal(error.response.get("Error", {}).get("Code") or "no reason given") from error
        except NoCredentialsError as error:
            raise self._outage("this machine has no cloud credentials", KEYS) from error
        except (BotoCoreError, Boto3Error, HTTPError, ResponseParserError) as error:
            raise self._outage(type(error).__name__, WHERE) from error

    def _refusal(self, code: str) -> Exception:
        if code == "NoSuchKey":
            return FileNotFoundError(self.address)
        if code in FULL:
            return StorageUnavailable(f"{self.address} is full ({code}). Give it more room.", is_full=True)
        return self._outage(code, ADVICE.get(code, "Check that it is running and has room, and see its log"))

    def _outage(self, reason: str, advice: str) -> StorageUnavailable:
        server = f" at {self.endpoint_url}" if self.endpoint_url else ""
        return StorageUnavailable(f"The storage {self.address}{server} cannot be used ({reason}). {advice}.")


class _Download(io.IOBase):
    """A connection that breaks part of the way is an outage, and never a short file."""

    def __init__(self, body: Any, bucket: Bucket) -> None:
        self._body, self._bucket = body, bucket

    def read(self, size: int = -1) -> bytes:
        with self._bucket._reaching():
            return bytes(self._body.read(size if size >= 0 else None))

    def close(self) -> None:
        self._body.close()
        super().close()
