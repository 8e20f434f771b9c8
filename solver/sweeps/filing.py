"""Where a bundle keeps its sweeps."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pydantic import ValidationError

from solver.encoding import Encoding
from solver.errors import InputError
from solver.sweeps.records import Logged, Request, Result

Read = Callable[[str], bytes]
"""A bundle's file, by its name."""
Document = TypeVar("Document", bound=Logged)

FOLDER = "sweeps/"
REQUESTS, RESULTS = f"{FOLDER}requests/", f"{FOLDER}results/"


def document_name(folder: str, number: int) -> str:
    return f"{folder}{number:06}.json"


def witness_name(sha256: str, encoding: Encoding) -> str:
    return f"{FOLDER}witnesses/{sha256}{encoding.suffix}"


def certificate_name(sha256: str) -> str:
    return f"{FOLDER}certificates/{sha256}"


def files_behind(result: Result, encoding: Encoding) -> dict[str, str]:
    """The hash of each of its witnesses and certificates, by name."""
    steps = [step for steps in result.steps.values() for step in steps]
    witnesses = [step.witness.artifact for step in steps if step.witness]
    certificates = {
        certificate_name(step.certificate): step.certificate for step in steps if step.certificate
    }
    return {witness_name(sha256, encoding): sha256 for sha256 in witnesses} | certificates


def requests_in(names: Iterable[str], read: Read) -> list[Request]:
    requests = [parsed(Request, name, read) for name in named(REQUESTS, names)]
    if [request.number for request in requests] != list(range(1, len(requests) + 1)):
        raise InputError("does not number its sweeps from 1. Export the bundle again.", REQUESTS)
    return requests


def results_in(names: Iterable[str], read: Read) -> Iterator[Result]:
    return (parsed(Result, name, read) for name in named(RESULTS, names))


def named(folder: str, names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if name.startswith(folder))


def parsed(kind: type[Document], name: str, read: Read) -> Document:
    try:
        return kind.model_validate_json(read(name))
    except (ValidationError, InputError):
        raise InputError(
            f"is not a sweep's {kind.__name__.lower()}. Export the bundle again.", name
        ) from None
