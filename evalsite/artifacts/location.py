"""Where the environment says that artifacts are kept. The settings import this, so it imports nothing of Django."""

import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import ByteSize, TypeAdapter, ValidationError

from solver.errors import InputError

URL = "COUNTERPROOF_STORAGE_URL"
ENDPOINT, REGION = "COUNTERPROOF_S3_ENDPOINT", "COUNTERPROOF_S3_REGION"
ACCESS_KEY, SECRET_KEY = "COUNTERPROOF_S3_ACCESS_KEY", "COUNTERPROOF_S3_SECRET_KEY"
INSTANCE_CREDENTIALS = "COUNTERPROOF_S3_INSTANCE_CREDENTIALS"
CACHE_BYTES = "COUNTERPROOF_CACHE_BYTES"

FOLDER_URL = re.compile(r"file://(/.*)")
BUCKET_URL = re.compile(r"s3://([A-Za-z0-9][\w.-]{2,62})((?:/[\w-][\w.-]*)*)/?", re.ASCII)
ENDPOINT_URL = re.compile(r"https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?(/[\w./-]*)?", re.ASCII)


def storage_setting(home: Path, environment: Mapping[str, str]) -> dict[str, Any]:
    """Raises InputError. It never repeats an address, which could hold a password."""
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    if URL not in given:
        return _folder(home / "artifacts", is_shared=False)
    if found := FOLDER_URL.fullmatch(given[URL]):
        return _folder(Path(unquote(found[1])), is_shared=True)
    if found := BUCKET_URL.fullmatch(given[URL]):
        return _bucket(found[1], found[2].strip("/"), home, given)
    raise InputError(
        f"{URL} must look like s3://bucket, s3://bucket/prefix or file:///absolute/folder. "
        f"A server's address goes in {ENDPOINT}, and its keys in {ACCESS_KEY} and {SECRET_KEY}."
    )


def _folder(path: Path, *, is_shared: bool) -> dict[str, Any]:
    options = {"location": path, "is_shared": is_shared}
    return {"BACKEND": "evalsite.artifacts.folder.WriteOnceFolder", "OPTIONS": options}


def _bucket(name: str, prefix: str, home: Path, given: Mapping[str, str]) -> dict[str, Any]:
    if not (find_spec("storages") and find_spec("boto3")):
        raise InputError(
            f'{URL} names a bucket, which needs more packages: pip install "counterproof[team]".'
        )
    if ENDPOINT in given and not ENDPOINT_URL.fullmatch(given[ENDPOINT]):
        raise InputError(f"{ENDPOINT} must look like https://s3.example.org or http://10.0.0.5:8333.")
    options = {
        "bucket_name": name,
        "location": prefix,
        "endpoint_url": given.get(ENDPOINT),
        "region_name": given.get(REGION, "us-east-1"),
        "cache_folder": home / "cache",
        "cache_bytes": _cache_bytes(given.get(CACHE_BYTES, "20GB")),
    }
    return {"BACKEND": "evalsite.artifacts.bucket.Bucket", "OPTIONS": options | _keys(given)}


def _keys(given: Mapping[str, str]) -> dict[str, str | None]:
    """Left without keys, boto3 asks the cloud's metadata address for some. The operator has to want that."""
    keys = {"access_key": given.get(ACCESS_KEY), "secret_key": given.get(SECRET_KEY)}
    if all(keys.values()) or (given.get(INSTANCE_CREDENTIALS) == "1" and not any(keys.values())):
        return keys
    raise InputError(
        f"Set both {ACCESS_KEY} and {SECRET_KEY}. "
        f"To use this machine's own cloud credentials, set neither, and set {INSTANCE_CREDENTIALS}=1."
    )


def _cache_bytes(text: str) -> int:
    try:
        return int(TypeAdapter(ByteSize).validate_python(text))
    except ValidationError:
        raise InputError(f'{CACHE_BYTES} is "{text}". Set it to a size, such as 50GB.') from None
