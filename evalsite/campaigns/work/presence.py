"""Whether any workers are there for uploads. Their pool says so by touching a file in the shared home."""

import time
from pathlib import Path

from django.conf import settings

SILENT_SECONDS = 15


def announce() -> None:
    _mark().touch()


def has_workers() -> bool:
    return _mark().exists() and time.time() - _mark().stat().st_mtime < SILENT_SECONDS


def _mark() -> Path:
    return Path(settings.HOME) / "workers-seen"
