"""Which network and threat a batch folder is about. The folder's name cannot say: two networks may share one."""

import math
import re
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from solver.errors import InputError
from solver.files import read_file

FORMAT_VERSION = 1


@dataclass(frozen=True, config=ConfigDict(ser_json_inf_nan="strings"))
class Identity:
    network_sha256: str
    network_name: str
    """Not compared, since a file may be renamed."""
    family: str
    """As in the folder's name, such as linf-norm-bounded-0.1."""
    norm_order: float
    stages: tuple[dict[str, Any], ...] = ()
    """A campaign's stages, as JSON data."""
    margin: float = 0.0
    format_version: int = FORMAT_VERSION

    def content(self) -> bytes:
        return TypeAdapter(Identity).dump_json(self, indent=2) + b"\n"

    def differences(self, wanted: "Identity") -> list[str]:
        """In words, what this identity has in place of what is `wanted`."""
        # Through JSON, so that a tuple in a stage equals the list that it is stored as.
        ours, theirs = (_parse(identity.content())._compared() for identity in (self, wanted))
        return [f"{what} {ours[what]}, not {theirs[what]}" for what in ours if ours[what] != theirs[what]]

    def _compared(self) -> dict[str, object]:
        return {
            "the network with SHA-256": self.network_sha256,
            "the family": self.family,
            "the norm": _norm_name(self.norm_order),
            "the stages": list(self.stages),
            "the margin": self.margin,
        }


def folder_name(network_name: str, family: str, norm_order: float) -> str:
    """MIPVerify's name for a batch, such as wk17a__linf-norm-bounded-0.1__Inf."""
    network = re.sub(r"\.onnx$", "", network_name, flags=re.IGNORECASE)
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", f"{network}__{family}__{_norm_name(norm_order)}")


def read_identity(path: Path) -> Identity:
    try:
        identity = _parse(read_file(path))
    except ValidationError:
        raise InputError(
            f"{path.name} in {path.parent.name} is damaged. Restore it, or delete it to adopt the folder unchecked."
        ) from None
    if identity.format_version > FORMAT_VERSION:
        raise InputError(
            f"{path.parent.name} was written by a later version of Counterproof. Upgrade to use it."
        )
    return identity


def _parse(content: bytes) -> Identity:
    return TypeAdapter(Identity).validate_json(content)


def _norm_name(norm_order: float) -> str:
    return "Inf" if math.isinf(norm_order) else f"{norm_order:g}"
