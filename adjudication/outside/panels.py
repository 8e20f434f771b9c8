"""A study's link for a panel, and who may enter by it."""

from dataclasses import asdict, dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from adjudication import events, locks, studies
from adjudication.models import Enrolment, Study
from adjudication.models.outside import Origin, Panel
from adjudication.models.study import random_token
from adjudication.outside import people
from adjudication.outside.errors import Refused

PROLIFIC_QUERY = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


@dataclass(frozen=True)
class Terms:
    completion_code: str
    fallback_code: str = ""
    """For those who fail the training, or find nothing to read."""
    prolific: bool = True
    most_participants: int | None = None
    most_items: int | None = None
    closed: bool = False


@dataclass(frozen=True)
class Arrival:
    participant: str
    panel_study: str = ""
    panel_session: str = ""


@transaction.atomic
def set_terms(study: Study, terms: Terms, by: User) -> Panel:
    """Make the study's link, or change it. The codes stay out of the log, which is published."""
    locks.lock_study(study)
    panel, _ = Panel.objects.update_or_create(study=study, defaults=asdict(terms))
    Enrolment.objects.filter(participant__panel=panel, participant__ending="").update(quota=terms.most_items)
    logged = {name: value for name, value in asdict(terms).items() if not name.endswith("_code")}
    events.record(study, "panel", by, **logged)
    return panel


@transaction.atomic
def replace_link(panel: Panel, by: User) -> None:
    """The old link then admits nobody. Those who are signed in carry on."""
    locks.lock_study(panel.study)
    panel.secret = random_token()
    panel.save(update_fields=["secret"])
    events.record(panel.study, "panel-link", by)


def link_to(panel: Panel) -> str:
    """The path to give to the panel, with the placeholders that Prolific fills."""
    path = reverse("panel", args=[panel.secret])
    return f"{path}?{PROLIFIC_QUERY}" if panel.prolific else path


@transaction.atomic
def admit(panel: Panel, arrival: Arrival) -> User:
    """Someone who has entered before may always come back, if only to see their code again."""
    locks.lock_study(panel.study)
    panel = Panel.objects.get(pk=panel.pk)
    user = people.account_for(Origin.PANEL, arrival.participant)
    if not panel.participants.filter(enrolment__reader=user).exists():
        _require_room(panel)
        _enrol(panel, user, arrival)
    return user


def _require_room(panel: Panel) -> None:
    if panel.closed or panel.study.locked:
        raise Refused("This study is closed to new participants.")
    if panel.most_participants is not None and panel.participants.count() >= panel.most_participants:
        raise Refused("This study has all the participants that it needs.")


def _enrol(panel: Panel, user: User, arrival: Arrival) -> None:
    enrolment = studies.enrol(panel.study, user)
    Enrolment.objects.filter(pk=enrolment.pk).update(quota=panel.most_items)
    panel.participants.create(
        enrolment=enrolment, panel_study=arrival.panel_study, panel_session=arrival.panel_session
    )
