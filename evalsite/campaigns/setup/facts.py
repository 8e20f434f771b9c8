"""What the readers made of the data and the model, in words that someone can check against their files."""

import math
from dataclasses import dataclass

import numpy as np

from evalsite.campaigns.models import DataFile
from evalsite.campaigns.setup.summary import Fact
from solver.attacks.planning import missing_gradients
from solver.datasets import Dataset
from solver.errors import InputError
from solver.models import Model
from solver.questions import Objective, require_answerable
from solver.system import System
from solver.system.assembly import looks_like_probabilities

SAMPLED_VALUES = 2**23
MOST_CLASSES = 100
HEAD_SAMPLES = 4


@dataclass(frozen=True)
class ClassRow:
    label: str
    """As the data has it."""
    count: int
    output: int
    name: str | None
    """None if the model has no such output."""


def about_data(data_file: DataFile, dataset: Dataset) -> list[Fact]:
    files = " with ".join(filter(None, [data_file.name, data_file.labels_name]))
    facts = [Fact("Data", f"{files}: {len(dataset):,} {'texts' if dataset.is_text else 'images'}")]
    if not dataset.is_text:
        facts.append(Fact("Values", _range_of(dataset)))
    if data_file.reading:
        facts.append(
            Fact("Read with", ", ".join(f"{key} = {each}" for key, each in data_file.reading.items()))
        )
    return facts


def _range_of(dataset: Dataset) -> str:
    step = math.ceil(dataset.pixels.size / SAMPLED_VALUES)
    pixels = dataset.pixels[::step]
    low, high = float(pixels.min()), float(pixels.max())
    where = f" in a sample of {len(pixels):,}" if step > 1 else ""
    if pixels.dtype == np.uint8:
        return f"Whole numbers from {low:g} to {high:g}{where}, divided by 255 for the system"
    return f"From {low:.4g} to {high:.4g}{where}, on the 0..1 scale"


def classes_of(stored: Dataset, aligned: Dataset, names: list[str]) -> list[ClassRow]:
    """The first is the data as it was read, and the second has the model's indexes for labels."""
    labels, first, counts = np.unique(stored.labels, return_index=True, return_counts=True)
    outputs = aligned.labels[first]
    return [
        ClassRow(
            stored.class_names[labels[at]] if stored.class_names else str(labels[at]),
            int(counts[at]),
            int(outputs[at]),
            names[outputs[at]] if 0 <= outputs[at] < len(names) else None,
        )
        for at in np.argsort(outputs)[:MOST_CLASSES]
    ]


def about_model(name: str, system: System, dataset: Dataset) -> list[Fact]:
    samples = dataset.cases(list(range(min(HEAD_SAMPLES, len(dataset)))))
    kind = "sum to 1, as probabilities do" if looks_like_probabilities(system, samples) else "are raw scores"
    return [
        Fact("Model", f"{name}. {system.model.describe()}"),
        Fact("Input", _layout_of(system.model)),
        Fact("Outputs", f"{system.model.class_count:,} classes. The values {kind}."),
    ]


def _layout_of(model: Model) -> str:
    shape = model.input_shape
    if not shape:
        return "Text, through its own tokenizer"
    sizes = " \N{MULTIPLICATION SIGN} ".join(str(size or "any") for size in shape)
    if len(shape) == 3 and (shape[0] in (1, 3)) != (shape[2] in (1, 3)):
        return f"{sizes}, with channels {'first' if shape[0] in (1, 3) else 'last'}"
    return f"A flat row of {sizes} values" if len(shape) == 1 else sizes


def abilities(system: System, shape: tuple[int, ...]) -> list[Fact]:
    """Whatever can be verified can be differentiated, so torch is loaded only where proofs are not possible."""
    no_proofs = missing_proofs(system, shape)
    no_gradients = no_proofs and missing_gradients(system)
    return [
        Fact(
            "Gradients",
            f"Not available, so searches are black-box. {no_gradients}" if no_gradients else "Available",
        ),
        Fact(
            "Proofs",
            f"Not available. {no_proofs}" if no_proofs else "Available, for the threats that allow them",
        ),
    ]


def missing_proofs(system: System, shape: tuple[int, ...]) -> str:
    """Why the system cannot be verified, or nothing if it can."""
    from solver.evaluation.proving import whole_subject  # the verifier takes a second to import

    try:
        require_answerable(whole_subject(system, shape), Objective.FEASIBILITY)
    except InputError as error:
        return error.message
    return ""
