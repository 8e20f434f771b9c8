"""A folder or a zip, read alike: listed without expanding, held to the limits, and never left by a path or a link."""

from solver.archives.archive import Archive, open_archive, pack
from solver.archives.zips import CHUNK, DAMAGE, NotAZip, is_zip, open_zip, plain_entry

__all__ = [
    "CHUNK",
    "DAMAGE",
    "Archive",
    "NotAZip",
    "is_zip",
    "open_archive",
    "open_zip",
    "pack",
    "plain_entry",
]
