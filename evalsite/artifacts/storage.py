"""A folder in which a file appears whole or not at all, and never changes."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class WriteOnceFolder(FileSystemStorage):
    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        # Names are content hashes, so a name that is taken already holds these bytes.
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".part-") as draft:
            for chunk in content.chunks():
                draft.write(chunk)
            publish(draft, path)
        return name


def publish(draft: IO[bytes], path: Path) -> None:
    """Give a finished temporary file its lasting name."""
    path.parent.mkdir(exist_ok=True)
    draft.flush()
    os.fsync(draft.fileno())
    with suppress(FileExistsError):
        os.link(draft.name, path)
