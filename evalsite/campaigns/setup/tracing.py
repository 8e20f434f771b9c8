"""One example on its way through the stages, and what the system makes of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from evalsite.campaigns.setup import pictures
from evalsite.campaigns.setup.fields.controls import titled
from solver.cost import Meter
from solver.evidence import Case
from solver.mistakes import first_mistake
from solver.streams import Purpose, stream_for
from solver.system import STAGES, Stage, System
from solver.system.stages import Shape


@dataclass(frozen=True)
class View:
    """The image at one point in the pipeline."""

    picture: pictures.Picture
    size: str
    range: str
    is_stretched: bool
    """Its values leave 0..1, so the least is shown as black and the greatest as white."""


@dataclass(frozen=True)
class Answer:
    name: str
    is_right: bool
    is_rejected: bool
    is_finite: bool


@dataclass(frozen=True)
class Trace:
    label: str
    views: list[View]
    answer: Answer | None


def sound_stages(listed: list[Any], shape: Shape) -> tuple[tuple[Stage, ...], str]:
    """The stages before the first that cannot run as typed, and what is wrong with that one."""
    stages: list[Stage] = []
    for number, parameters in enumerate(listed, start=1):
        try:
            stage = STAGES.parse(parameters)
            shape = stage.output_shape(shape)
        except ValueError as error:
            mistake = first_mistake(error) if isinstance(error, ValidationError) else error
            return tuple(stages), f"Stage {number}, {mistake}"
        stages.append(stage)
    return tuple(stages), ""


def trace(system: System, sample: Case, draw: int, names: list[str], answers: bool) -> Trace:
    """The pictures show the very draw that is answered, or the first of them if the system takes several."""
    drawn = system.draw(sample.original.shape, [_stream(sample, draw)], Meter())
    images = [sample.original, *(batch[0] for batch in system.walk(sample.original[None], drawn))]
    captions = ["Input", *(titled(stage.describe()) for stage in system.stages)]
    answer = _answer(system, sample, draw, names) if answers else None
    return Trace(pictures.label_of(sample, names), list(map(view_of, captions, images)), answer)


def _answer(system: System, sample: Case, draw: int, names: list[str]) -> Answer:
    response = system.respond(sample.original[None], [_stream(sample, draw)])
    answer = int(response.predictions[0])
    return Answer(names[answer], answer == sample.label, bool(response.rejected[0]), response.is_finite)


def _stream(sample: Case, draw: int) -> np.random.Generator:
    """None of a campaign's own streams, so looking uses up no draw that will be measured."""
    return stream_for(0, sample.index, Purpose.DIAGNOSIS, "preview", draw)


def view_of(caption: str, image: np.ndarray) -> View:
    values = np.nan_to_num(image).astype(np.float64)
    low, high = values.min(), values.max()
    is_stretched = bool(low < 0 or high > 1)
    shown = (values - low) / ((high - low) or 1) if is_stretched else values
    picture = pictures.picture(caption, (shown if len(shown) == 3 else shown[:1]).astype(np.float32))
    size = f"{image.shape[2]} \N{MULTIPLICATION SIGN} {image.shape[1]}"
    return View(picture, size, f"{image.min():.3g} to {image.max():.3g}", is_stretched)
