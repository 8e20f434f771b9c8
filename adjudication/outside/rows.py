"""What an imported file says, whatever its format."""

from dataclasses import dataclass

from adjudication.outside.fates import Fate


@dataclass(frozen=True)
class Row:
    place: str
    """Such as "Line 4"."""
    task: str
    rater: str
    label: str
    comment: str = ""
    seconds: float | None = None
    mark: str = ""
    """Tells this annotation from any other, in every format that the other tool exports."""
    shown: str | None = None
    """The text or the image's address, if the file repeats it."""
    no_judgment: Fate | None = None
    """Set for a row that is a skip, a draft or the like."""


@dataclass(frozen=True)
class Upload:
    name: str
    sha256: str
    rows: list[Row]
    blank: int = 0
    """A table's rows with no label, which are not among `rows`."""
