"""Static files at addresses that change with their contents, so that browsers may keep them for ever.

The version is a folder, and not part of each name, so that the scripts' imports of one another follow it.
"""

import hashlib
import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import staticfiles_storage
from whitenoise.compress import Compressor

DIGITS = 12

logger = logging.getLogger(__name__)


def publish() -> None:
    """Call this before the middleware is loaded. Earlier versions stay, for pages that are still open."""
    files = _shipped()
    folder = settings.HOME / "static" / _version(files)
    try:
        if not folder.exists():
            _write(files, folder)
    except OSError as error:
        logger.warning("Static files will not be cached or compressed: %s", error)
        return
    settings.STATIC_ROOT = folder.parent
    settings.WHITENOISE_IMMUTABLE_FILE_TEST = f"^{settings.STATIC_URL}[0-9a-f]{{{DIGITS}}}/"
    staticfiles_storage.base_url = f"{settings.STATIC_URL}{folder.name}/"  # type: ignore[attr-defined]


def _shipped() -> dict[str, bytes]:
    found = [each for finder in finders.get_finders() for each in finder.list([])]
    return {name: Path(storage.path(name)).read_bytes() for name, storage in reversed(found)}


def _version(files: dict[str, bytes]) -> str:
    listing = [(name, hashlib.sha256(files[name]).hexdigest()) for name in sorted(files)]
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:DIGITS]


def _write(files: dict[str, bytes], folder: Path) -> None:
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as temporary:
        draft = Path(temporary) / "static"
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
            list(Compressor(quiet=True).compress(str(draft / name)))
        with suppress(OSError):  # another web server may have come first
            draft.rename(folder)
    folder.stat()
