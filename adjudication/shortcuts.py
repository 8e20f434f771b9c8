"""One key for each class."""

import string
from collections.abc import Callable, Sequence

KEYS = string.digits + string.ascii_lowercase

# Each preference is tried for every class before the next, so that one class's fallback never takes
# another's initial.
PREFERENCES: list[Callable[[str], str]] = [
    lambda name: name if len(name) == 1 else "",
    lambda name: name[:1],
    lambda name: name,
    lambda name: KEYS,
]


def assign_keys(classes: Sequence[str]) -> list[str]:
    """A distinct key for each class, from its name where possible; all empty if there are too few keys."""
    keys = [""] * len(classes)
    if len(classes) > len(KEYS):
        return keys
    for preferred in PREFERENCES:
        for index, name in enumerate(classes):
            free = (key for key in preferred(name.lower()) if key in KEYS and key not in keys)
            keys[index] = keys[index] or next(free, "")
    return keys
