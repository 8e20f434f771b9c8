"""Changes to a protocol's `[search]`: the only part that a trial or an amendment may vary."""

from collections.abc import Mapping
from typing import Any

ADAPTIVE: Mapping[str, Any] = {"methods": ["attack"], "attacks": None}
GENERIC: Mapping[str, Any] = {"methods": ["baseline"], "attacks": None}


def with_search(document: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A campaign file with these keys of `[search]` changed. A value of None removes its key."""
    search = {**document.get("search", {}), **changes}
    if search.get("methods") and "verify" not in search["methods"]:
        search["objective"] = None  # only the verifier has one
    return {**document, "search": {key: value for key, value in search.items() if value is not None}}
