"""The examples that may be shown with a study's instructions: any that is not held out for the report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator

from adjudication import studies
from evalsite.batching import batched
from evalsite.campaigns.bridge import opening
from evalsite.campaigns.bridge.spares import Spares
from evalsite.campaigns.inputs import attachments, drafts, library
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import pictures, sentences
from evalsite.campaigns.setup.fields import value_at
from solver.datasets import Dataset
from solver.encoding import content_hash
from solver.errors import InputError
from solver.selection import select_cases

PAGE_SIZE = 12


@dataclass(frozen=True)
class Spare:
    index: int
    label: str
    look: pictures.Picture | sentences.Sentence


@dataclass(frozen=True)
class Chosen:
    index: Any
    note: str
    spare: Spare | None
    """None if it is held out, or not in the data. It is then not shown, which would unblind the viewer."""


@dataclass(frozen=True)
class Shelf:
    dataset: Dataset
    names: list[str]
    indexes: np.ndarray
    viewer: User

    def chosen(self, examples: list[dict[str, Any]]) -> list[Chosen]:
        wanted = [each["case"] for each in examples if type(each["case"]) is int]
        shown = {
            spare.index: spare for spare in self.reveal([each for each in wanted if each in self.indexes])
        }
        return [Chosen(each["case"], each.get("note", ""), shown.get(each["case"])) for each in examples]

    def page(self, label: int | None, number: str | None) -> Page:
        fitting = self.indexes if label is None else self.indexes[self.dataset.labels[self.indexes] == label]
        page = Paginator(fitting.tolist(), PAGE_SIZE).get_page(number)
        return Page(self.reveal(list(page)), page.number, page.paginator)

    def reveal(self, indexes: list[int]) -> list[Spare]:
        """They come with their labels, so the viewer is noted as having seen them."""
        cases = self.dataset.cases(indexes)
        studies.record_unblinding(self.viewer, [content_hash(case.original) for case in cases])
        labelled = sentences.labelled if self.dataset.is_text else pictures.labelled
        return [
            Spare(index, pictures.label_of(case, self.names), labelled(case, self.names))
            for index, case in zip(indexes, cases, strict=True)
        ]


def case_indexes(document: dict[str, Any], count: int) -> list[int]:
    return select_cases(value_at(document, "data.cases"), value_at(document, "data.development"), count)


def shelf_of(document: dict[str, Any], dataset: Dataset, names: list[str], viewer: User) -> Shelf:
    labelled = np.flatnonzero((dataset.labels >= 0) & (dataset.labels < len(names)))
    return Shelf(dataset, names, np.setdiff1d(labelled, case_indexes(document, len(dataset))), viewer)


def problems(draft: Campaign, document: dict[str, Any]) -> list[InputError]:
    """What would stop the launch from finding the examples and the training items. The document has no mistakes."""
    assert draft.model_file and draft.data_file, "the first step is finished"
    protocol = drafts.pinned_protocol(document, draft.model_file, draft.data_file, attachments.of(draft))
    if not (protocol.validity.examples or protocol.validity.training):
        return []
    dataset = library.open_labelled(draft.data_file, draft.model_file, protocol.data.classes)
    batches = batched(case_indexes(document, len(dataset)))
    held_out = {content_hash(case.original) for batch in batches for case in dataset.cases(list(batch))}
    try:
        opening.materials_from(Spares(protocol, dataset, draft.model_file.class_count, held_out))
    except InputError as error:
        return [error]
    return []
