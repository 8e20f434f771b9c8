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
LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
ENDPOINT_URL = re.compile(
    rf"https?://(?:{LABEL}(?:\.{LABEL})*|\[[0-9A-Fa-f:]+\])(?::(\d{{1,5}}))?(?:/[\w./-]*)?", re.ASCII
)


def storage_setting(home: Path, environment: Mapping[str, str]) -> dict[str, Any]:
    """Raises InputError. It never repeats an address, which could hold a password."""
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    if URL not in given and ENDPOINT in given:
        raise InputError(
            f"{ENDPOINT} is set, but no bucket is named. Set {URL} to s3://bucket, or set neither."
        )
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
            f"{URL} names a bucket, which needs more packages. In the checkout, run pip install '.[team]'."
        )
    options = {
        "bucket_name": name,
        "location": prefix,
        "endpoint_url": _endpoint(given[ENDPOINT]) if ENDPOINT in given else None,
        "region_name": _region(given.get(REGION, "us-east-1")),
        "cache_folder": home / "cache",
        "cache_bytes": _cache_bytes(given.get(CACHE_BYTES, "20GB")),
    }
    return {"BACKEND": "evalsite.artifacts.bucket.Bucket", "OPTIONS": options | _keys(given)}


def _endpoint(text: str) -> str:
    if not (found := ENDPOINT_URL.fullmatch(text)) or int(found[1] or 0) >= 2**16:
        raise InputError(f"{ENDPOINT} must look like https://s3.example.org or http://storage:8333.")
    return text


def _region(text: str) -> str:
    if not re.fullmatch(LABEL, text):
        raise InputError(f'{REGION} is "{text}". Set it to the name of a region, such as eu-west-1.')
    return text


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
