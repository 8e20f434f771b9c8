"""The folder that holds an installation's database, broker file, secret key and artifacts."""

import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs

from solver.errors import InputError

KEY = "COUNTERPROOF_SECRET_KEY"
KEY_FILE = "COUNTERPROOF_SECRET_KEY_FILE"
SHORTEST_KEY = 50
FEWEST_DIFFERENT = 5


def find_home() -> Path:
    """It is made if it is not there."""
    chosen = os.environ.get("COUNTERPROOF_HOME")
    home = (
        Path(chosen).expanduser() if chosen else platformdirs.user_data_path("counterproof", appauthor=False)
    )
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home / "incoming").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot keep data in {home} ({error.strerror}). "
            "Set COUNTERPROOF_HOME to a folder that this user may write."
        ) from None
    return home.resolve()


def secret_key(home: Path, environment: Mapping[str, str]) -> str:
    """The operator's key, which several machines can share, or else the home's own."""
    key, path = environment.get(KEY), environment.get(KEY_FILE)
    if key and path:
        raise InputError(f"Both {KEY} and {KEY_FILE} are set. Unset one.")
    if path:
        return _strong(_read(Path(path)), f"The key in {path}")
    return _strong(key.strip(), KEY) if key else _own_key(home / "secret-key")


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").strip()
    except (OSError, UnicodeError):
        raise InputError(f"{KEY_FILE} names {path}, which cannot be read as text. Check the path.") from None


def _strong(key: str, place: str) -> str:
    if len(key) < SHORTEST_KEY or len(set(key)) < FEWEST_DIFFERENT:
        raise InputError(
            f"{place} is too easy to guess. Give {SHORTEST_KEY} or more random characters, "
            "as `openssl rand -hex 32` prints."
        )
    return key


def _own_key(path: Path) -> str:
    if not path.exists():
        # Linking a finished file into place means that processes which start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
