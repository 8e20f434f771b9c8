"""The log, as plain lines or as JSON. The settings use this, so it cannot use them while it loads."""

import json
import logging
import logging.config
import re
import sys
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django.urls import Resolver404, resolve

from solver.errors import InputError

FORMATS = ("plain", "json")
LEVELS = ("debug", "info", "warning", "error")
OWN_PACKAGES = ("evalsite", "adjudication", "solver")
NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "request", "server_time"}
SECRET_FIELD = re.compile("token|secret|password")
SECRET_SEGMENT = re.compile(r"(?<=/)[\w-]{20,}")
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def settings_from(environment: Mapping[str, str]) -> dict[str, Any]:
    style = _choice(environment, "COUNTERPROOF_LOG_FORMAT", FORMATS, "plain")
    level = getattr(logging, _choice(environment, "COUNTERPROOF_LOG_LEVEL", LEVELS, "warning").upper())
    own = {name: {"level": level} for name in OWN_PACKAGES}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"()": PlainLines}, "json": {"()": JsonLines}},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": style}},
        "root": {"handlers": ["console"], "level": max(level, logging.WARNING)},
        "loggers": own | {"django": {"level": "NOTSET"}, "django.request": {"level": "ERROR"}},
    }


def configure(settings: dict[str, Any]) -> None:
    logging.config.dictConfig(settings)
    if settings["handlers"]["console"]["formatter"] == "json":
        logging.captureWarnings(True)
        sys.excepthook = lambda *error: logging.critical("The process failed.", exc_info=error)


def public_path(path: str) -> str:
    """Links and leases are secrets that travel in the path. Only numbers are taken to be none."""
    try:
        match = resolve(path)
    except Resolver404:
        return "<unknown>"

    def shown(part: re.Match[str]) -> str:
        value = match.kwargs.get(part[1])
        return str(value) if isinstance(value, int) else f"<{part[1]}>"

    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", shown, match.route)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _message(record),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry | _fields(record) | entry, default=str)


class PlainLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """Only a traceback has further lines, and they are indented: no text can pose as an entry."""
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {_message(record)}{fields}"]
        if record.exc_info:
            lines += self.formatException(record.exc_info).split("\n")
        return "\n  ".join(UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], line) for line in lines)


def _message(record: logging.LogRecord) -> str:
    message = record.getMessage()
    if path := getattr(getattr(record, "request", None), "path", None):
        escaped = path.encode("unicode_escape").decode()  # as Django writes it
        return public_path(path).join(message.rsplit(escaped, 1))
    return SECRET_SEGMENT.sub("<secret>", message) if record.name.startswith("gunicorn") else message


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """What was passed as `extra`."""
    given = vars(record).items()
    return {name: value for name, value in given if name not in NOT_FIELDS and not SECRET_FIELD.search(name)}


def _choice(environment: Mapping[str, str], name: str, choices: tuple[str, ...], default: str) -> str:
    given = environment.get(name, "").strip().lower() or default
    if given not in choices:
        raise InputError(f"{name} is {given!r}. Give one of: {', '.join(choices)}.")
    return given
