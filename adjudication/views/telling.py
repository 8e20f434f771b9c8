"""All that the page's script is told. Outside training, nothing here depends on what an item is for."""

import base64

from django.urls import reverse

from adjudication import adjudicating, leases, lookups, training
from adjudication.choices import UNUSABLE, Choice
from adjudication.design import Mode
from adjudication.models import Enrolment, Item, Lease, Stimulus, Study
from adjudication.outside.completion import completion_for
from adjudication.turns import Status, Turn

CANNOT_TELL, SKIP = "cannot-tell", "skip"
OUTCOMES = {
    None: "",
    True: "You passed the practice. From here on you are not told the answers.",
    False: "You did not pass the practice.",
}
LARGEST_ENCLOSED = 64 * 1024
"""Bytes. A larger file is fetched by its address. Either way, its size says nothing but its shape."""

Told = dict[str, object]


def choice_from(field: str, study: Study) -> Choice:
    choices: dict[str, Choice] = {CANNOT_TELL: None, UNUSABLE: UNUSABLE}
    choices |= {str(index): index for index in range(len(study.classes))}
    if field not in choices:
        raise ValueError("The answer is not one of the study's classes.")
    return choices[field]


def of_turn(enrolment: Enrolment, turn: Turn, *, is_holding: bool) -> Told:
    study = enrolment.study
    edition = enrolment.briefed if turn.lease else study.edition.number  # only the briefed get an item
    told: Told = {"status": turn.status, "answered": turn.answered, "edition": edition}
    if turn.lease:
        return told | {"item": _item(enrolment, turn.lease) | _stage(enrolment, turn, turn.lease)}
    idle = not is_holding and turn.status is not Status.BRIEFING
    if completion := completion_for(study, enrolment.reader, idle=idle):
        told["completion"] = {"code": completion.code, "returnUrl": completion.return_url}
    return told


def of_answer(enrolment: Enrolment, lease: Lease, *, stored: bool) -> Told:
    told: Told = {"late": not stored, "answered": enrolment.answered}
    if feedback := training.feedback(lease):
        told["feedback"] = _feedback(enrolment, feedback)
    if enrolment.adjudicator and is_under_review(enrolment, lease):
        told["review"] = _review(enrolment.study, lease)
    return told


def is_under_review(enrolment: Enrolment, lease: Lease) -> bool:
    waiting = Lease.objects.filter(pk=lease.pk, adjudicating=True, answered=True, item__disputed=True)
    return enrolment.adjudicator and leases.may_read(enrolment) and waiting.exists()


def _item(enrolment: Enrolment, lease: Lease) -> Told:
    study = enrolment.study
    routes = ["stimulus", "answer"]
    routes += ["reference"] if study.mode == Mode.PAIRED else []
    routes += ["resolve"] if enrolment.adjudicator else []
    urls = {f"{name}Url": reverse(f"adjudication:{name}", args=[study.token, lease.token]) for name in routes}
    return {"token": lease.token, **urls, **_enclosed(lease.item)}


def _enclosed(item: Item) -> Told:
    small = f"WHERE sha256 = %s AND length(content) <= {LARGEST_ENCLOSED}"
    return {
        name: base64.b64encode(file.content).decode()
        for name, sha256 in [("stimulus", item.stimulus_id), ("reference", item.reference_id)]
        if sha256
        for file in lookups.select(Stimulus, small, [sha256])
    }


def _stage(enrolment: Enrolment, turn: Turn, lease: Lease) -> Told:
    if turn.training:
        return {
            "stage": "training",
            "practice": f"Practice {turn.training.done + 1} of {turn.training.total}",
        }
    if turn.status is Status.REVIEWING:
        return {"stage": "resolving", "review": _review(enrolment.study, lease)}
    return {"stage": "adjudicating" if enrolment.adjudicator else "reading"}


def _feedback(enrolment: Enrolment, feedback: training.Feedback) -> Told:
    given, expected = (_name(choice, enrolment.study) for choice in (feedback.given, feedback.expected))
    correction = f"Not quite. You said “{given}”, and the answer is “{expected}”."
    sentence = f"Right. The answer is “{expected}”." if feedback.right else correction
    return {"right": feedback.right, "sentence": sentence, "outcome": OUTCOMES[enrolment.qualified]}


def _review(study: Study, lease: Lease) -> Told:
    own = lease.item.judgments.get(reader=lease.reader_id, attempt=lease.attempt)
    votes = [
        {"answer": _name(vote.choice, study), "comment": vote.comment} for vote in adjudicating.votes(lease)
    ]
    return {"own": _name(own.choice, study), "votes": votes}


def _name(choice: Choice, study: Study) -> str:
    if isinstance(choice, int):
        return str(study.classes[choice])
    return "Unusable" if choice is UNUSABLE else "Cannot tell"
