"""Where the database and the broker are. The settings are derived from this, so it cannot use them."""

from importlib.util import find_spec
from typing import Any

import dj_database_url

from solver.errors import InputError

PATIENCE = {
    "connect_timeout": 5,
    # A machine that vanishes sends no reset, and the system's own limits run to hours.
    "keepalives_idle": 20,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 50_000,  # milliseconds
}


def database_at(url: str) -> dict[str, Any]:
    """No message repeats the address, which holds a password."""
    try:
        database: dict[str, Any] = dict(dj_database_url.parse(url))
    except ValueError:
        database = {}
    if database.get("ENGINE") != "django.db.backends.postgresql":
        raise InputError(
            "DATABASE_URL is not the address of a PostgreSQL database. Give one like "
            "postgres://user:password@host:5432/name, with the password's punctuation percent-encoded, "
            "or unset it to use SQLite."
        )
    _require("psycopg", "DATABASE_URL")
    database["OPTIONS"] = PATIENCE | database.get("OPTIONS", {})
    return database


def broker_at(url: str) -> str:
    if url.startswith("redis"):
        _require("redis", "CELERY_BROKER_URL")
    elif not url.startswith("sqla+sqlite:///"):
        raise InputError(
            "CELERY_BROKER_URL is not the address of a Redis database. "
            "Give one like redis://:password@host:6379/0, or unset it to use a file."
        )
    return url


def _require(module: str, variable: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"{variable} needs {module}. Install the `team` extra: pip install '.[team]'.")
