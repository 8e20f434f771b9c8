"""A study in Label Studio's terms: its labelling config, and its tasks."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from adjudication.design import Mode
from adjudication.models import Medium, Study
from adjudication.models.outside import Task
from adjudication.outside.labels import Labels
from adjudication.outside.shown import as_value

TASK, LABEL, COMMENT, ORIGINAL = "task", "label", "comment", "original"
LONG_LIST = 36


def config(study: Study, labels: Labels) -> str:
    view = Element("View")
    if study.mode == Mode.PAIRED:
        _add_pair(view, study)
    else:
        _add_stimulus(view, study.medium, study.medium)
    SubElement(view, "Header", value="Which class is this?")
    _add_choices(view, study, labels)
    SubElement(view, "TextArea", name=COMMENT, toName=study.medium, placeholder="Comment (optional)")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"


def task(study: Study, task: Task) -> dict[str, dict[str, str]]:
    data = {TASK: task.token, study.medium: as_value(task.item.stimulus, study.medium)}
    if task.item.reference:
        data[ORIGINAL] = as_value(task.item.reference, study.medium)
    return {"data": data}


def _add_pair(view: Element, study: Study) -> None:
    pair = SubElement(view, "View", style="display: flex; gap: 1em")
    for name, heading in [(ORIGINAL, "The original"), (study.medium, f"The {study.medium} to classify")]:
        side = SubElement(pair, "View", style="flex: 1")
        SubElement(side, "Header", value=heading)
        _add_stimulus(side, name, study.medium)


def _add_stimulus(parent: Element, name: str, medium: str) -> None:
    if medium == Medium.TEXT:
        SubElement(parent, "Text", name=name, value=f"${name}", valueType="text")
    else:
        SubElement(
            parent, "Image", name=name, value=f"${name}", smoothing="false", zoom="true", zoomControl="true"
        )


def _add_choices(view: Element, study: Study, labels: Labels) -> None:
    if len(study.classes) > LONG_LIST:
        SubElement(view, "Filter", name="find", toName=LABEL, minlength="1", placeholder="Find a class")
    choices = SubElement(
        view,
        "Choices",
        name=LABEL,
        toName=study.medium,
        choice="single-radio",
        required="true",
        showInline="true",
    )
    for name in labels.offered:
        SubElement(choices, "Choice", value=name)
