"""A folder or zip of pictures, labelled by their subfolders or by a table."""

import os
from collections import Counter
from collections.abc import Iterator
from posixpath import basename, dirname, splitext

from solver.archives import Archive, is_zip, open_archive
from solver.datasets.dataset import LABELS
from solver.datasets.gallery import Shot, chunks_of
from solver.datasets.listings import Finder, Listing, read_listing
from solver.datasets.pictures import SUFFIXES, is_picture
from solver.datasets.readers import Chunk, Examples, Request
from solver.datasets.refusals import refuse_pickles
from solver.datasets.sources import Source
from solver.datasets.splits import chosen_split, require_split, splits_in
from solver.errors import Ambiguous, InputError
from solver.names import natural_key, some_of
from solver.tables import is_workbook

OTHER_PICTURES = (".gif", ".heic", ".heif", ".avif", ".jp2", ".jxl", ".ppm", ".pgm", ".pbm", ".dcm", ".svg")
TABLES = (".csv", ".tsv", ".xlsx", ".jsonl")
TABLE_WORDS = ("label", "metadata", "annotation", "ground", "truth")
LOOKED_INTO = 3
NO_SPLIT = "none"
NO_LABELS = "Put each class in a subfolder of its own, or add a labels.csv with the columns file and label."

Labelled = dict[str, str | None]
"""By picture, in the order of the examples."""


def recognises(source: Source) -> bool:
    return source.is_folder or (is_zip(source.head) and not is_workbook(source.given))


def read(source: Source, request: Request) -> Examples:
    return Examples(_chunks(source, request), is_scaled=True)


def _chunks(source: Source, request: Request) -> Iterator[Chunk]:
    with open_archive(source.given) as archive:
        labelled = _labelled(archive, request)
        yield from chunks_of(
            lambda: (Shot(name, archive.read(name), label) for name, label in labelled.items()), request
        )


def _labelled(archive: Archive, request: Request) -> Labelled:
    everywhere = _pictures(archive)
    home = _home(everywhere, request)
    pictures = [name for name in everywhere if name.startswith(home)]
    require_split(f"{archive.wrapper}/{_shared_folder(pictures)}".strip("/"), request)
    table = None if request.labels else _table(archive, home, request)
    if others := [
        name for name in archive.names if name.startswith(home) and name not in everywhere and name != table
    ]:
        request.note(f"These files are not pictures, and were left out: {some_of(others)}.")
    listing = _given_listing(request) or (table and _inner_listing(archive, table, pictures, request))
    if not listing:
        return _by_position(pictures, request) if request.labels else _by_folder(pictures, request)
    finder = Finder(everywhere, archive.wrapper, [home.rstrip("/"), dirname(table or "")])
    return _by_listing(listing, finder, pictures, table, request)


def _pictures(archive: Archive) -> dict[str, None]:
    """A file that is named like a picture counts as one, so that it is refused if it is not."""
    if others := [name for name in archive.names if name.lower().endswith(OTHER_PICTURES)]:
        raise InputError(f"Only PNG, JPEG, WebP, BMP and TIFF are read. Convert or remove {some_of(others)}.")
    found = [
        name for name in archive.names if name.lower().endswith(SUFFIXES) or _starts_as_one(archive, name)
    ]
    if not found:
        for name in archive.names[:LOOKED_INTO]:
            with archive.open(name) as file:
                refuse_pickles(file.read(300))
        held = f"only {some_of(archive.names)}" if archive.names else "nor any other file"
        raise InputError(f"It holds no pictures, {held}. Give a folder of pictures, or the data's own file.")
    return dict.fromkeys(found)


def _starts_as_one(archive: Archive, name: str) -> bool:
    with archive.open(name) as file:
        return is_picture(file.read(16))


def _shared_folder(names: list[str]) -> str:
    """With its closing slash, unless it is empty."""
    folder, slash, _ = os.path.commonprefix(names).rpartition("/")  # noqa: RUF071
    return folder + slash


def _home(pictures: dict[str, None], request: Request) -> str:
    """The chosen split's folder. One folder named train may be a class, but two such names are splits."""
    outer = _shared_folder(list(pictures))
    folders = {tuple(name[len(outer) :].split("/")[:-1][:2]) for name in pictures}
    tops = {folder[0] for folder in folders if folder}
    inner = Counter(folder[1] for folder in folders if len(folder) == 2)
    if sum(bool(splits_in(top)) for top in tops) < 2 and not (len(inner) > 1 and max(inner.values()) > 1):
        return ""
    if not request.reading.split and (test := _labelled_test(tops, folders)):
        request.note(f"Only the folder {test} was read. For another, set data.split.")
        return f"{outer}{test}/"
    split = chosen_split(
        tops, request, {NO_SPLIT: "All of it: these folders are classes, or a table gives them"}
    )
    return "" if split == NO_SPLIT else f"{outer}{split}/"


def _labelled_test(tops: set[str], folders: set[tuple[str, ...]]) -> str | None:
    """Among nothing but splits, the only one for testing, if it has folders for its classes."""
    tests = [top for top in tops if splits_in(top) == {"test"}]
    classes = [folder for folder in folders if len(folder) == 2 and folder[0] in tests]
    return tests[0] if len(tests) == 1 and len(classes) > 1 and all(map(splits_in, tops)) else None


def _table(archive: Archive, home: str, request: Request) -> str | None:
    """The chosen split's own, or one outside it that belongs to no other split."""
    tables = list(filter(_is_table, archive.names))
    if home:
        outside = [
            name for name in tables if splits_in(name) <= splits_in(home) and home.startswith(dirname(name))
        ]
        own = [name for name in tables if name.startswith(home) or (splits_in(home) & splits_in(name))]
        tables = own or outside
    if (
        len(by_split := {splitext(basename(name))[0]: name for name in tables if splits_in(name)}) > 1
        and not home
    ):
        return by_split[chosen_split(by_split, request)]
    # A table in each class's folder describes that class's pictures.
    is_one_each = len(tables) == len(set(map(dirname, tables)) - {"", home.rstrip("/")}) > 1
    tables = list(filter(_speaks_of_labels, tables)) or ([] if is_one_each else tables)
    if len(tables) > 1:
        raise InputError(
            f"It has several tables: {some_of(tables)}. Give the right one as the labels file.", LABELS
        )
    return tables[0] if tables else None


def _is_table(name: str) -> bool:
    """A competition's sample submission has made-up labels."""
    stem, suffix = splitext(basename(name).lower())
    return "submission" not in stem and (suffix in TABLES or (suffix == ".txt" and _speaks_of_labels(name)))


def _speaks_of_labels(name: str) -> bool:
    return any(word in basename(name).lower() for word in TABLE_WORDS)


def _given_listing(request: Request) -> Listing | None:
    """None for a labels file without file names, such as an array or one column."""
    if request.labels is None or not _is_text_or_workbook(request.labels):
        return None
    try:
        listing = read_listing(request.labels.whole(), request)
    except InputError as error:
        raise InputError(error.message, LABELS) from None
    return listing if len(listing.table.keys) > 1 else None


def _is_text_or_workbook(source: Source) -> bool:
    is_wide_text = source.head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return is_wide_text or b"\0" not in source.head or is_workbook(source.given)


def _inner_listing(archive: Archive, table: str, pictures: list[str], request: Request) -> Listing | None:
    """Beside class folders, a table with no heading for labels is about something else."""
    try:
        listing = read_listing(archive.read(table), request)
    except InputError as error:
        raise InputError(f"{table}: {error.message}") from None
    has_class_folders = len(set(_folders(pictures).values())) > 1
    if len(listing.table.keys) > 1 and (listing.has_plain_labels or not has_class_folders):
        return listing
    if request.reading.split and splits_in(basename(table)) and not splits_in(_shared_folder(pictures)):
        raise InputError(f"{table} is the chosen split, but has no labels. Head its columns file and label.")
    request.note(f"{table} has no columns headed like file and label, and was left out.")
    return None


def _by_listing(
    listing: Listing, finder: Finder, pictures: list[str], table: str | None, request: Request
) -> Labelled:
    try:
        labels, wanted = listing.labelled(finder), set(pictures)
    except Ambiguous:
        raise
    except InputError as error:
        raise InputError(
            f"{table}: {error.message}" if table else error.message, "" if table else LABELS
        ) from None
    request.note(f"The labels and the order of the examples are those of {table or 'the labels file'}.")
    if unlisted := [name for name in pictures if name not in labels]:
        request.note(f"Pictures without a row were left out, {len(unlisted):,} in all: {some_of(unlisted)}.")
    return {name: label for name, label in labels.items() if name in wanted}


def _folders(pictures: list[str]) -> dict[str, str]:
    """Each picture's outermost folder that does not hold them all, or ""."""
    start = len(_shared_folder(pictures))
    return {name: dirname(name[start:]).partition("/")[0] for name in pictures}


def _by_folder(pictures: list[str], request: Request) -> Labelled:
    """Ordered by file name first, which restores the order of pictures that were saved under their indexes."""
    folders = _folders(pictures)
    if len(set(folders.values())) == 1:
        raise InputError(
            f"The pictures are all in one folder, and nothing gives their labels. {NO_LABELS}", LABELS
        )
    if loose := [name for name, folder in folders.items() if not folder]:
        raise InputError(f"These pictures are in no class's folder: {some_of(loose)}. Move or remove them.")
    request.note(
        "Each folder is a class. The examples are in the order of their file names, with 2 before 10."
    )
    order = sorted(pictures, key=lambda name: natural_key(splitext(basename(name))[0])[0])
    return {name: folders[name] for name in order}


def _by_position(pictures: list[str], request: Request) -> Labelled:
    if len(set(map(dirname, pictures))) > 1:
        raise InputError(
            "The labels file has no file names, and the pictures are in several folders, so their order is "
            "unclear. Leave it out if the folders are the classes, or add a column of file names.",
            LABELS,
        )
    request.note(f"The labels were matched to the pictures in this order: {some_of(pictures, 12)}.")
    return dict.fromkeys(pictures)
