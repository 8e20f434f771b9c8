"""Which columns of a table hold the pixels, in what order, and which the label."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from solver.datasets.label_files import COLUMN, ID_HEADINGS, label_keys, which_column
from solver.datasets.layout import known_shape
from solver.datasets.readers import Request
from solver.encoding import TOP_LEVEL
from solver.errors import Ambiguous, InputError
from solver.names import some_of
from solver.tables import Record, key_of, looks_numeric, number_in, whole_in

FEWEST_PIXELS, MOST_OTHERS = 9, 5
MOST_CLASSES, MOST_UNEVEN = 100, 2 / 3
ENDS = {"first": 0, "last": -1}


@dataclass(frozen=True)
class Columns:
    pixels: list[int]
    label: int | None

    @cached_property
    def pixels_of(self) -> Callable[[list[str]], Sequence[str]]:
        run = range(self.pixels[0], self.pixels[-1] + 1)
        return (
            itemgetter(slice(run.start, run.stop)) if self.pixels == list(run) else itemgetter(*self.pixels)
        )


def is_header(keys: list[str]) -> bool:
    """Headings such as "pixel0", or pandas's bare numbers in any order."""
    if sum(bool(re.fullmatch("[a-z_]+[0-9]+|[0-9]+x[0-9]+", key)) for key in keys) >= FEWEST_PIXELS:
        return True
    numbers = sorted(int(key) for key in keys if re.fullmatch("[0-9]{1,9}", key))
    is_count = len(numbers) >= FEWEST_PIXELS and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return is_count and numbers[0] <= 1 and bool(label_keys(keys, None))


def columns_of(keys: list[str], sample: list[Record], records: Iterable[Record], request: Request) -> Columns:
    """`keys` are the header's, if there is one. `records` are only read if the labels' column is in doubt."""
    others = _others(keys, sample)
    pixels = [at for at in range(len(sample[0].cells)) if at not in others]
    if len(pixels) < FEWEST_PIXELS:
        raise InputError("Too few columns hold pixels. Head each with its number, such as pixel0.")
    label = _named_label(keys, request)
    if label is None and not request.labels:
        label = _unnamed_label(keys, others, pixels, records, request)
    used = None if request.labels else label
    _note(keys, [at for at in others if at != used], used, request)
    return Columns(_ordered([at for at in pixels if at != label], keys, request), used)


def _note(keys: list[str], unused: list[int], label: int | None, request: Request) -> None:
    def name(at: int) -> str:
        return f'the column "{keys[at]}"' if keys and keys[at] else f"column {at + 1}"

    request.note("The table has a header." if keys else "The table has no header.")
    if label is not None:
        request.note(f"The labels are in {name(label)}.")
    if unused:
        request.note(f"Not used: {some_of(list(map(name, unused)))}.")


def _others(keys: list[str], sample: list[Record]) -> list[int]:
    """A pixel's heading has a number in it, and its cells are numbers."""
    named = {at for at, key in enumerate(keys) if key in ID_HEADINGS or not re.search("[0-9]", key)}
    if len(named) > MOST_OTHERS:
        named = {0} if keys[0] == "" else set()
    ends = (0, len(sample[0].cells) - 1)
    worded = {at for at in ends if not any(looks_numeric(row.cells[at]) for row in sample)}
    lacking = {at for at in worded if keys and keys[at] and not any(row.cells[at].strip() for row in sample)}
    return sorted(named | (worded - lacking))


def _named_label(keys: list[str], request: Request) -> int | None:
    found = label_keys(keys, None if request.labels else request.reading.label_column)
    if len(found) > 1:
        raise which_column(found)
    return keys.index(found[0]) if found else None


def _unnamed_label(
    keys: list[str], others: list[int], pixels: list[int], records: Iterable[Record], request: Request
) -> int | None:
    candidates = [at for at in others if not keys or keys[at] not in ID_HEADINGS]
    columns = sorted(pixels + candidates)
    if (asked := request.reading.label_column) and key_of(asked) in ENDS:
        return columns[ENDS[key_of(asked)]]
    if keys and candidates and (asked or len(candidates) > 1):
        raise which_column([keys[at] for at in candidates])
    if asked:
        raise InputError(f'There is no column "{asked}". Write a heading, "first" or "last".', COLUMN)
    has_one_to_spare = known_shape(len(pixels) - 1, request) and not known_shape(len(pixels), request)
    if len(candidates) == 1 and not has_one_to_spare:
        return candidates[0]
    if not candidates and known_shape(len(pixels), request):
        return None
    return _end_with_labels((columns[0], columns[-1]), records)


def _end_with_labels(ends: tuple[int, int], records: Iterable[Record]) -> int:
    """Every row is looked at, since a table that is sorted by class has one label in all its first rows."""
    seen: tuple[Counter[str], ...] = (Counter(), Counter())
    for record in records:
        for at, cells in zip(ends, seen, strict=True):
            if len(cells) <= MOST_CLASSES:
                cells[record.cells[at].strip()] += 1
        if min(map(len, seen)) > MOST_CLASSES:
            break
    for at, (own, other) in zip(ends, (seen, seen[::-1]), strict=True):
        if _are_classes(list(own)) and (len(other) == 1 or any(map(_is_fraction, other))):
            return at
        if _are_even_classes(own) and _are_levels(other):
            return at
    choices = {
        end: f"The {end} column: {some_of(list(cells))}" for end, cells in zip(ENDS, seen, strict=True)
    }
    facts = "Cannot tell whether the first or the last column holds the labels."
    raise Ambiguous(f'{facts} Set {COLUMN} to "first" or "last".', COLUMN, choices)


def _are_classes(cells: list[str], fewest: int = 3) -> bool:
    """Three or more whole numbers in a run. Two could be a pixel that is black or white."""
    runs = [set(range(start, start + len(cells))) for start in (0, 1)]
    return fewest <= len(cells) <= MOST_CLASSES and set(map(whole_in, cells)) in runs


def _are_even_classes(cells: Counter[str]) -> bool:
    """A dark corner can run 0, 1, 2 as well, but is mostly 0."""
    return _are_classes(list(cells), 2) and max(cells.values()) <= MOST_UNEVEN * cells.total()


def _are_levels(cells: Counter[str]) -> bool:
    return MOST_CLASSES < max(whole_in(cell) or 0 for cell in cells) <= TOP_LEVEL


def _is_fraction(cell: str) -> bool:
    return 0 < (number_in(cell) or 0) < 1


def _ordered(pixels: list[int], keys: list[str], request: Request) -> list[int]:
    """A program that sorts headings as text puts pixel10 before pixel2. Headings such as 2x10 sort alike."""
    parts = {at: re.split("([0-9]{1,9})", keys[at]) for at in pixels if keys}
    numbers = {at: [int(number) for number in part[1::2]] for at, part in parts.items()}
    if len({tuple(part[::2]) for part in parts.values()}) != 1:
        return pixels
    ordered = sorted(pixels, key=numbers.__getitem__)
    if ordered == pixels or (len(numbers[pixels[0]]) > 1 and pixels != sorted(pixels, key=keys.__getitem__)):
        return pixels
    request.note("The columns of pixels were put in the order of the numbers in their headings.")
    return ordered
