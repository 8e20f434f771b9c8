import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from solver.archives import Archive, NotAZip, open_archive
from solver.candidates import pictures, tables, values
from solver.datasets.npz import read_numpy
from solver.datasets.pictures import SUFFIXES
from solver.encoding import Encoding
from solver.errors import InputError
from solver.limits import limits_in_force
from solver.tables import key_of

ARRAY = ".npy"
TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
CHANGED_IMAGES = re.compile(
    r"(.*_)?(candidates?|advs?|adversarials?|xadv|perturbed)(_(x|images?|inputs|examples))?"
)
ANY_IMAGES = re.compile(r"images?|imgs|inputs|examples|x|data|arr_0")
FOLDER_OF_ARRAYS = re.compile(r"(?!arr_).*[0-9].*")


@dataclass(frozen=True)
class Imported:
    index: int
    name: str
    """Where it is in the file."""
    content: bytes
    """The artifact, in the threat's encoding."""
    columns: dict[str, Any]
    """What else the file says about it, such as the label that people gave it."""


@dataclass(frozen=True)
class CandidateFile:
    candidates: list[Imported]
    notes: list[str]
    """How the values were understood, where there was anything to understand."""


@dataclass(frozen=True)
class _Found:
    entry: tables.Entry
    image: np.ndarray
    notes: list[str]


def read_candidates(source: Path | IO[bytes], shape: tuple[int, ...], encoding: Encoding) -> CandidateFile:
    """Read an NPZ file, or a folder or zip of images, for cases of `shape` [C, H, W]. Raises InputError."""
    if not (found := _found_in(source, shape)):
        raise InputError(
            "It holds no candidates. They can be NPZ arrays, or PNG, JPEG, WebP, BMP, TIFF or NPY files."
        )
    notes = dict.fromkeys(note for each in found for note in each.notes)
    return CandidateFile([_imported(each.entry, each.image, encoding) for each in found], list(notes))


def _found_in(source: Path | IO[bytes], shape: tuple[int, ...]) -> list[_Found]:
    try:
        with open_archive(source) as archive:
            return list(_from_arrays(archive, shape) if _is_npz(archive) else _from_files(archive, shape))
    except NotAZip:
        raise InputError(
            "This is not a whole NPZ or zip file. Save the candidates with "
            "np.savez(path, images=..., indexes=...), or zip a folder of images."
        ) from None


def _paths(archive: Archive) -> list[PurePosixPath]:
    return list(map(PurePosixPath, archive.names))


def _imported(entry: tables.Entry, image: np.ndarray, encoding: Encoding) -> Imported:
    return Imported(entry.index, entry.file, values.encoded(image, encoding, entry.file), entry.columns)


def _require_modest(indexes: list[int], each: int, shape: tuple[int, ...]) -> None:
    values.require_modest(len(indexes) * each, shape)
    for index, count in Counter(indexes).most_common(1):
        limits_in_force().require("candidates", count * each, f"The number of candidates for case {index}")


def _is_npz(archive: Archive) -> bool:
    """As opposed to a folder with an NPY file for each candidate, whose names have numbers in them."""
    all_arrays = all(name.suffix == ARRAY for name in _paths(archive))
    return all_arrays and not all(FOLDER_OF_ARRAYS.fullmatch(name.stem) for name in _paths(archive))


def _from_arrays(archive: Archive, shape: tuple[int, ...]) -> Iterator[_Found]:
    names = {key_of(name.stem): name for name in _paths(archive)}
    image_key, index_key = _array_keys(list(names))
    indexes = _case_indexes(_array(archive, names.pop(index_key)))
    arranged = _arranged(_array(archive, names.pop(image_key)), len(indexes), shape)
    _require_modest(indexes, arranged.shape[1], shape)
    images, notes = values.on_unit_scale(arranged)
    columns = _columns(archive, names, images.shape[:2])
    for row, choice in np.ndindex(images.shape[:2]):
        name = f"{image_key}[{row}, {choice}]" if images.shape[1] > 1 else f"{image_key}[{row}]"
        entry = tables.Entry(indexes[row], name, {key: each[row][choice] for key, each in columns.items()})
        yield _Found(entry, images[row, choice], notes)


def _array_keys(keys: list[str]) -> tuple[str, str]:
    """A file may hold the originals too, so a name that speaks of a change comes first."""
    images = list(filter(CHANGED_IMAGES.fullmatch, keys)) or list(filter(ANY_IMAGES.fullmatch, keys))
    held = f"It has {', '.join(keys)}."
    if len(images) != 1:
        raise InputError(f'Cannot tell which array holds the candidates. {held} Name just one "candidates".')
    if (index := tables.index_key(keys)) is None:
        raise InputError(f'No array says which case each candidate is for. {held} Add one named "indexes".')
    return images[0], index


def _array(archive: Archive, name: PurePosixPath) -> np.ndarray:
    content = archive.read(str(name))
    if not content.startswith(np.lib.format.MAGIC_PREFIX):
        raise InputError(f"{name} is not a NumPy array. Save it again.")
    return read_numpy(content)[""]


def _case_indexes(array: np.ndarray) -> list[int]:
    flat = np.atleast_1d(array.squeeze())
    is_numbers = flat.ndim == 1 and flat.dtype.kind in "iuf"
    if not (is_numbers and ((flat == np.rint(flat)) & (flat >= 0) & (flat < tables.LARGEST_INDEX)).all()):
        raise InputError(
            "The case indexes must be a list of whole numbers that count the data's examples from 0."
        )
    return [int(index) for index in flat]


def _arranged(images: np.ndarray, count: int, shape: tuple[int, ...]) -> np.ndarray:
    """[N, K, C, H, W]: K candidates for each of the N indexes."""
    stacks = [images, images[None]] if count == 1 else [images]
    for stack in (stack for stack in stacks if stack.shape[:1] == (count,)):
        for grid in (stack[:, None], stack):
            if (arranged := values.channels_first(grid, shape, leading=2)) is not None:
                return arranged
    raise InputError(
        f"The candidates' shape is {images.shape}, but {count:,} indexes into this data call for "
        f"{(count, *shape)}. Channels may also come last, or be left out of grey images."
    )


def _columns(
    archive: Archive, names: dict[str, PurePosixPath], shape: tuple[int, ...]
) -> dict[str, list[Any]]:
    """As [N, K], the other arrays that have a value for each index or for each candidate.

    One that cannot be read is no reason to refuse.
    """
    columns = {}
    for key, name in names.items():
        with suppress(InputError):
            if (array := _array(archive, name)).shape in (shape[:1], shape) and array.dtype.kind in "biufU":
                columns[key] = np.broadcast_to(array.reshape(shape[0], -1), shape).tolist()
    return columns


def _from_files(archive: Archive, shape: tuple[int, ...]) -> Iterator[_Found]:
    files = [name for name in _paths(archive) if name.suffix.lower() in (ARRAY, *SUFFIXES)]
    located = _located(archive, files)
    _require_modest([entry.index for entry, _ in located], 1, shape)
    for entry, name in located:
        try:
            yield _Found(entry, *values.on_unit_scale(_one_image(archive, name, shape)))
        except InputError as error:
            raise InputError(f"{name}: {error.message}") from None


def _located(archive: Archive, files: list[PurePosixPath]) -> list[tuple[tables.Entry, PurePosixPath]]:
    if (table := _table_in(archive)) is None:
        return [(tables.entry_from_name(archive.wrapper / name), name) for name in files]
    by_name = defaultdict(list)
    for name in files:
        by_name[_composed(name.name)].append(name)
    entries = tables.entries_from_table(table, archive.read(str(table)))
    return [
        (entry, _find(entry.file, table, by_name[_composed(PurePosixPath(entry.file).name)]))
        for entry in entries
    ]


def _composed(name: str) -> str:
    """macOS stores the accents in a file's name apart from their letters."""
    return unicodedata.normalize("NFC", name)


def _table_in(archive: Archive) -> PurePosixPath | None:
    found = [name for name in _paths(archive) if name.suffix.lower() in TABLES]
    chosen = [name for name in found if name.stem.lower() == "candidates"] or found
    if len(chosen) > 1:
        raise InputError(f"It has {len(chosen)} tables. Name the one that lists the images candidates.csv.")
    return chosen[0] if chosen else None


def _find(file: str, table: PurePosixPath, namesakes: list[PurePosixPath]) -> PurePosixPath:
    """A path is relative to the table. One from another machine is matched by its last part, if that is unique."""
    if table.parent / file in namesakes:
        return table.parent / file
    if len(namesakes) != 1:
        raise InputError(f"{table} lists {file}, which is not there. Give paths relative to the table.")
    return namesakes[0]


def _one_image(archive: Archive, name: PurePosixPath, shape: tuple[int, ...]) -> np.ndarray:
    if name.suffix.lower() != ARRAY:
        return pictures.read_picture(archive.read(str(name)), shape)
    arranged = _arranged(_array(archive, name), 1, shape)
    if arranged.shape[1] != 1:
        raise InputError("It should hold one image. Put several in an NPZ file, with their indexes.")
    return arranged[0, 0]
