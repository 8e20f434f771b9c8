"""Finding dotted places, such as "data.cases", on a page."""

from collections.abc import Iterable, Iterator

from evalsite.campaigns.inputs.documents import is_within
from evalsite.campaigns.setup.fields.controls import Slot
from solver.errors import InputError

PREDICATES = ("is ", "should ", "cannot ", "needs ", "has ")


def attach(problems: Iterable[InputError], slots: list[Slot]) -> list[str]:
    """Put each problem beside the innermost slot that holds its place. Returns those that no slot holds."""
    unplaced = []
    for problem in problems:
        holders = [slot for slot in _walk(slots) if is_within(problem.place, slot.place)]
        if not holders:
            unplaced.append(str(problem))
        elif (message := _sentence(problem.message)) not in holders[-1].errors:
            holders[-1].errors.append(message)
    return unplaced


def find(slots: list[Slot], place: str) -> Slot | None:
    return next((slot for slot in _walk(slots) if slot.place == place), None)


def _walk(slots: list[Slot]) -> Iterator[Slot]:
    for slot in slots:
        yield slot
        yield from _walk(slot.children)


def _sentence(message: str) -> str:
    """The records word their messages to follow a key's name."""
    text = f"This {message}" if message.startswith(PREDICATES) else message[:1].upper() + message[1:]
    return text if text.endswith((".", "?")) else f"{text}."
