"""The folder that holds an installation's database, broker file, secret key and artifacts."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def find_home() -> Path:
    chosen = os.environ.get("COUNTERPROOF_HOME")
    home = (
        Path(chosen).expanduser() if chosen else platformdirs.user_data_path("counterproof", appauthor=False)
    )
    return home.resolve()


def secret_key(home: Path) -> str:
    """Return the installation's key, generating it on first use."""
    path = home / "secret-key"
    if not path.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linking a finished file into place means that processes which start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
