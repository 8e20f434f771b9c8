"""The arrays in a file, by name, whichever format holds them."""

import re

from solver.archives import Archive, is_zip, open_archive
from solver.datasets.hdf5 import is_hdf5, is_matlabs
from solver.datasets.hdf5_process import isolated_arrays
from solver.datasets.idx import idx_array, is_idx
from solver.datasets.mat import MOST_VARIABLES, is_mat, mat_arrays
from solver.datasets.naming import Arrays
from solver.datasets.npz import NPY, npy_array
from solver.datasets.readers import Request
from solver.datasets.sources import Member, Source
from solver.datasets.stored import Stored
from solver.errors import InputError

ARRAY_FILE = re.compile(r"(?i).*(\.npy|-ubyte|\.idx)(\.gz)?")
PAPERS = re.compile(r"(?i).*(\.(txt|md|html|json|pdf)|readme|licen[cs]e)")


def holds_arrays(source: Source) -> bool:
    head = source.head
    if head.startswith(NPY) or is_idx(head) or is_mat(head) or is_hdf5(head):
        return True
    return is_made_of(source, ARRAY_FILE)


def is_matlab(source: Source) -> bool:
    return is_mat(source.head) or is_matlabs(source.head)


def is_scipys(source: Source) -> bool:
    """MATLAB and Octave put a comma after "MAT-file", and name other platforms."""
    return bool(re.match(rb"MATLAB 5\.0 MAT-file Platform: (posix|nt),", source.head))


def is_made_of(source: Source, files: re.Pattern[str]) -> bool:
    """Whether it is a folder or zip of such files, with nothing else but a read-me or the like."""
    if not (source.is_folder or (is_zip(source.head) and not source.is_gzipped)):
        return False
    with open_archive(source.given) as archive:
        names = [name for name in archive.names if not PAPERS.fullmatch(name)]
    return bool(names) and all(map(files.fullmatch, names))


def arrays_in(source: Source, request: Request) -> Arrays:
    """The one array of an NPY or IDX file has the name ""."""
    if source.is_folder or is_zip(source.head):
        return _members(source, request.open_files.enter_context(open_archive(source.given)))
    if source.head.startswith(NPY) or is_idx(source.head):
        return {"": _single(source)}
    return isolated_arrays(source, request.open_files) if is_hdf5(source.head) else mat_arrays(source)


def _members(source: Source, archive: Archive) -> Arrays:
    names = list(filter(ARRAY_FILE.fullmatch, archive.names))
    if len(names) > MOST_VARIABLES:
        raise InputError(f"There are {len(names):,} arrays. Stack the images into one, with `np.stack`.")
    return {
        re.sub(r"(?i)(\.npy|\.idx)?(\.gz)?$", "", name): _single(Member(source.given, archive, name))
        for name in names
    }


def _single(source: Source) -> Stored:
    return idx_array(source) if is_idx(source.head) else npy_array(source)
