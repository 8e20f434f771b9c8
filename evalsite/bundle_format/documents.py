"""The JSON files of a bundle that have a shape of their own."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from adjudication.design import Design

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Document(BaseModel):
    model_config = ConfigDict(frozen=True)


class Manifest(Document):
    format: int
    files: dict[str, Sha256]
    """Every other file, by its path."""


class StoredFile(Document):
    path: str
    name: str
    """As it was uploaded."""
    sha256: Sha256


class ModelFacts(StoredFile):
    input_shape: list[int]
    class_count: int = Field(ge=1)
    class_names: list[str]
    """Those that the model itself carries."""


class DataFacts(Document):
    name: str
    count: int = Field(ge=1, le=10**9)
    """Of the whole data set. The bundle holds only the cases and the development cases."""
    shape: list[int]
    """Of one example. Empty for text."""


class Description(Document):
    """`campaign.json`."""

    format: int = Field(ge=1)
    name: str
    status: Literal["running", "paused", "cancelled", "finished"]
    trial: bool
    launched: datetime
    ended: datetime | None
    protocol_sha256: Sha256
    classes: list[str]
    provable: bool
    notices: list[str]
    preflight: list[dict[str, Any]]
    model: ModelFacts
    data: DataFacts
    attached: dict[str, StoredFile]
    """By the key of the protocol that names each."""
    has_study: bool
    held_out: dict[str, int | bool]
    """How often the installation had used these cases, as `held_out.Usage`. Only it can know."""


class EditionFacts(Document):
    number: int
    instructions: str
    expertise: str
    examples: list[dict[str, Any]]
    sha256: Sha256
    at: datetime


class EventFacts(Document):
    """Who acted is left to the log."""

    kind: str
    reason: str
    facts: dict[str, Any]
    amendment: bool
    at: datetime


class StudyDescription(Document):
    """`study/study.json`."""

    format: int
    title: str
    medium: Literal["image", "text"]
    classes: list[str]
    classes_sha256: Sha256
    design: Design
    unusable: Literal["invalid", "uncertain"]
    locked: bool
    frame_sha256: Sha256 | None
    judgments_sha256: Sha256
    """Of all the judgments. Until the study is locked, the log has only those that settled something."""
    editions: list[EditionFacts] = Field(min_length=1)
    events: list[EventFacts]
