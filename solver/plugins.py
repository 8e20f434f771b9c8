"""Parts that an operator has installed, found through entry points. Nothing that a user uploads is ever run."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any


class BrokenPlugin(ValueError):
    def __init__(self, entry: EntryPoint, fault: str) -> None:
        super().__init__(
            f'The plug-in "{entry.name}" from {provider(entry)} cannot be used: {fault}. '
            "Ask whoever runs this installation to repair or remove it."
        )


def installed(group: str) -> dict[str, EntryPoint]:
    """The entry points of `counterproof.<group>` by name, none of them imported yet."""
    return {entry.name: entry for entry in sorted(entry_points(group=f"counterproof.{group}"), key=_order)}


def load(entry: EntryPoint) -> Any:
    if len(rivals := entry_points(group=entry.group, name=entry.name)) > 1:
        raise BrokenPlugin(entry, f"{' and '.join(sorted(map(provider, rivals)))} both use this name")
    try:
        return entry.load()
    except (Exception, SystemExit) as error:
        raise BrokenPlugin(entry, f"importing {entry.value} raised {summary(error)}") from error


def provider(entry: EntryPoint) -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value


def summary(error: BaseException) -> str:
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])[:300]


def _order(entry: EntryPoint) -> str:
    return entry.name
