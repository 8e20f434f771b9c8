"""A real object for every parameter of every route, and someone in every role."""

from django.contrib.auth.models import User
from django.test import Client

from adjudication import answers, leases
from adjudication.outside import exports, imports, panels
from evalsite.accounts import invitations, passwords, sign_in_links, standing
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.campaigns import members
from evalsite.campaigns.developing import trials
from evalsite.campaigns.inputs.deliveries import Delivery
from evalsite.campaigns.models import Attempt, JobStatus, Role, Upload
from evalsite.campaigns.studying.outside.uploads import read_upload
from evalsite.keeping import archiving
from solver.diagnostics import Sign
from tests.evalsite.pages.test_diagnostics import BLIND, QUANTISED
from tests.support import campaigns, elsewhere, readers

ROLES = [Role.EVALUATOR, Role.AUDITOR, Role.READER, Role.ADJUDICATOR]
SPARE = [(campaigns.ACROSS, 0.7, campaigns.ACROSS)]


class Team:
    """`values` has what its addresses name. A second team, with `name` set, supplies the ids of other campaigns."""

    def __init__(self, folder, name=""):
        self.people = {role.value: User.objects.create(username=f"{name}{role.value}") for role in ROLES}
        self.evaluator = self.people["evaluator"]
        self.values = self._judged(name) | self._searched(folder / f"{name}bundle") | self._draft()

    def _staffed(self, campaign):
        for role in ROLES:
            members.grant(campaign, self.people[role.value], role, None)
        return campaign

    def _judged(self, name):
        validity = {"mode": "paired", "disagreement": "majority", "examples": [{"case": 2}]}
        self.judged = campaign = self._staffed(
            campaigns.launch(
                self.evaluator,
                campaigns.ROTATION_THREAT,
                campaigns.ROTATION_CASES[:2] + SPARE,
                data={"classes": campaigns.CLASSES, "cases": "0:2"},
                validity=validity | {"sampled_cases": 0, "controls": 0},
            )
        )
        campaigns.finish(campaign)
        return self._leases(campaign, name) | {
            "pk": campaign.pk,
            "study_token": campaign.study.token,
            "candidate_id": campaign.cases.get(index=0).witness_id,
            "membership_id": campaign.memberships.get(role=Role.AUDITOR).pk,
        }

    def _leases(self, campaign, name):
        first, second = readers.enlist(campaign, 2, f"{name}scripted")
        while readers.read_one(campaign, first, 0):
            pass
        while not campaign.study.items.filter(disputed=True).exists():
            assert readers.read_one(campaign, second, 1)
        campaign.study.enrolments.update(briefed=1)
        dispute = leases.next_lease(campaign.study, self.people["adjudicator"])
        answers.record_answer(dispute, 0)
        lease = leases.next_lease(campaign.study, self.people["reader"])
        return {"lease_token": lease.token, "dispute_token": dispute.token}

    def _searched(self, bundle):
        cases = campaigns.LINF_CASES[1:3]
        proved = self._staffed(campaigns.linf_campaign(self.evaluator, cases=cases))
        masked = self._staffed(
            campaigns.linf_campaign(self.evaluator, cases=cases, system=QUANTISED, search=BLIND)
        )
        write_bundle(proved, bundle)
        imported = import_bundle(bundle, self.people["auditor"])
        archived = self._staffed(campaigns.linf_campaign(self.evaluator, cases=cases[1:]))
        archiving.archive(archived, self.evaluator)
        return {
            "archived": archived.pk,
            "proved": proved.pk,
            "attempt_id": Attempt.objects.filter(case__campaign=proved).exclude(certificate=None).first().pk,
            "masked": masked.pk,
            "other_id": masked.pk,
            "diagnosis_id": masked.diagnoses.get().pk,
            "imported": imported.pk,
            "share_id": imported.memberships.get().pk,
        }

    def _draft(self):
        cases = campaigns.LINF_CASES[1:3] + SPARE
        draft = self._staffed(campaigns.make_draft(self.evaluator, cases=cases, data={"development": "2:"}))
        trial = campaigns.finish(trials.start(draft, BLIND, "A trial", self.evaluator))
        delivery = Delivery(folder="none").model_dump(mode="json")
        upload = Upload.objects.create(
            user=self.evaluator, draft=draft, form=[], delivery=delivery, status=JobStatus.QUEUED
        )
        return {"draft": draft.pk, "trial_id": trial.pk, "upload": upload.pk}


class World:
    def __init__(self, folder):
        team, neighbours = Team(folder), Team(folder, "another-")
        people = team.people | {
            "neighbour": neighbours.evaluator,
            "outsider": User.objects.create(username="outsider"),
            "administrator": User.objects.create(username="administrator", is_superuser=True),
            "removed": User.objects.create(username="removed", is_superuser=True),
        }
        self.values = team.values | _of_accounts(people) | _of_outside_readers(team) | CONSTANTS
        self.foreign = neighbours.values
        self.cookies = {"anonymous": {}, "participant": _entered(self.values["secret"])}
        self.cookies |= {name: _signed_in(user) for name, user in people.items()}
        members.grant(team.judged, people["removed"], Role.EVALUATOR, None)
        standing.remove(people["removed"], people["administrator"])


CONSTANTS = {
    "index": 0,
    "number": 1,
    "kind": "html",
    "attacks": "adaptive",
    "rerun": "retry-open",
    "sign": Sign.DEAD_GRADIENTS.value,
}


def _of_accounts(people):
    administrator, subject = people["administrator"], User.objects.create(username="subject")
    invitation, invitation_path = invitations.invite(administrator)
    return {
        "user_id": subject.pk,
        "removed_id": people["removed"].pk,
        "invitation_id": invitation.pk,
        "invitation_token": invitation_path.split("/")[-2],
        "sign_in_token": sign_in_links.sign_in_path(subject).split("/")[-2],
        "reset_token": passwords.reset_path(subject, administrator).split("/")[-2],
    }


def _of_outside_readers(team):
    study, by = team.judged.study, team.evaluator
    task = exports.create(study, by, None).tasks.last()
    rows = elsewhere.table((task.token, "scripted-rater", "across"))
    imports.take(study, read_upload("answers.csv", rows), by, human=False)
    return {"secret": panels.set_terms(study, panels.Terms("CODE"), by).secret}


def _signed_in(user):
    client = Client()
    client.force_login(user)
    return _jar(client)


def _entered(secret):
    client = Client()
    client.post(f"/panel/{secret}/", {"participant": "scripted"})
    return _jar(client)


def _jar(client):
    return {"sessionid": client.cookies["sessionid"].value}
