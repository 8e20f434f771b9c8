"""Where to go, and as whom, to see every page: each route of the route table, and then the states that it lacks.

This is also a URLconf, which adds a way to show the pages that only a fault of the server leads to.
"""

from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.shortcuts import render
from django.test import Client
from django.urls import get_resolver, include, path, reverse

from evalsite.campaigns import lifecycle
from evalsite.campaigns.amending import reruns
from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Campaign
from evalsite.workers import identity, recording
from tests.evalsite.pages.route_table import JUDGES, RULES
from tests.evalsite.pages.route_world import World
from tests.evalsite.pages.test_routes import routes
from tests.support import campaigns

ROOT = Path(__file__).parents[2]
PAGE_TEMPLATES = {
    file.as_posix().rpartition("/templates/")[2]: text
    for package in ("evalsite", "adjudication")
    for file in (ROOT / package).glob("**/templates/**/*.html")
    if "{% extends " in (text := file.read_text())
}
STAGED = [name for name, text in PAGE_TEMPLATES.items() if '"error.html"' in text] + [
    "accounts/too_many.html"
]

# A route is visited by the first of these who may: a page for anyone is meant for strangers, and an administrator
# sees the most of any other.
VISITORS = ["anonymous", "administrator", "evaluator", "reader"]
DEFENDED = {
    "system": {
        "stages": [{"kind": "noise", "sigma": 0.01}],
        "reject": {"kind": "squeeze", "stage": {"kind": "quantize", "levels": 256}, "threshold": 0.5},
    },
    "failure": {"draws": 50},
    "claim": {"mechanism": "Noise hides the gradient", "accuracy": 0.95},
    "search": {"methods": ["attack"], "max_passes": 400, "selection_draws": 5},
}


@login_not_required
def staged(request, name):
    return render(request, name, {"size": 2000, "upload_limit": 1000})


urlpatterns = [path("staged/<path:name>", staged), path("", include("evalsite.urls"))]


@dataclass(frozen=True)
class Stop:
    who: str
    address: str
    status: int = 200


class Tour:
    def __init__(self, folder):
        self.world = World(folder)
        self.values = dict(self.world.values)
        self._amend_and_review()
        self.values |= _other_states(User.objects.get(username="evaluator"))

    def stops(self):
        return [*self._of_routes(), *self._of_states(), *self._of_other_roles(), *_refusals()]

    def address(self, route, **using):
        parameters = dict(routes(get_resolver("evalsite.urls")))[route]
        using = RULES[route].using | using
        return reverse(route, kwargs={each: self.values[using.get(each, each)] for each in parameters})

    def get(self, who, address):
        return self._client(who).get(address)

    def _client(self, who):
        client = Client()
        client.cookies.load(self.world.cookies[who])
        return client

    def _amend_and_review(self):
        """Fills the parts of the proved campaign's pages that are empty at first."""
        proved = Campaign.objects.get(pk=self.values["proved"])

        def post(who, name, **fields):
            self._client(who).post(self.address(f"campaigns:{name}", pk="proved"), fields)
            campaigns.finish(proved)

        reruns.start(proved, reruns.FIND_CLOSEST, 30, None)
        campaigns.finish(proved)
        post("evaluator", "sweep", radii="0.2, 0.5", time_limit=30)
        post("auditor", "draw-sample", size=2, seed=0)
        post("auditor", "flag", text="Worth a second look")
        post("auditor", "recheck")
        version = self.get("auditor", self.address("campaigns:review", pk="proved")).context["version"]
        post("auditor", "sign-off", version=version, statement="A scripted sign-off")
        missing = {"amend", "sweep", "flag", "sign-off"} - set(proved.log.values_list("event", flat=True))
        assert not missing, missing

    def _of_routes(self):
        """Pictures, downloads, parts of pages and redirects are left out."""
        for route, rule in RULES.items():
            if rule.get:
                stop = Stop(next(who for who in VISITORS if who in rule.get), self.address(route))
                if _is_page(self.get(stop.who, stop.address)):
                    yield stop

    def _of_states(self):
        pages = {
            "proved": ["result", "case", "report", "review", "timeline"],
            "masked": ["result", "searches"],
            "defended": ["result", "case", "report"],
            "running": ["result", "cancel"],
            "paused": ["result"],
            "failed": ["result", "case"],
            "rotating": ["setup-threat", "setup-study", "setup-review"],
            "archived": ["result"],
            "imported": ["bundle"],
        }
        for state, names in pages.items():
            for name in names:
                yield Stop("administrator", self.address(f"campaigns:{name}", pk=state))

    def _of_other_roles(self):
        yield from (Stop(who, self.address("adjudication:read")) for who in sorted(JUDGES - {"reader"}))
        yield from (Stop(who, self.address("home")) for who in ("outsider", "reader"))
        yield Stop("auditor", self.address("campaigns:review"))
        yield Stop("participant", self.address("home"), 404)


def _refusals():
    yield Stop("evaluator", "/no-such-page/", 404)
    for route in ("join", "reset", "sign-in-link"):
        yield Stop("anonymous", reverse(f"accounts:{route}", args=["spent"]), 404)
    yield from (Stop("anonymous", f"/staged/{name}") for name in STAGED if name != "404.html")


def _other_states(by):
    defended = campaigns.linf_campaign(by, cases=campaigns.LINF_CASES[2:3], name="Defended", **DEFENDED)
    failed = campaigns.launch(by, name="Failed")
    recording.record_failure(leases.claim(identity.worker_name()), "The model's output is not a number.")
    lifecycle.cancel(failed, by)
    running = campaigns.launch(by, name="Running")
    rotating = campaigns.make_draft(by, campaigns.ROTATION_THREAT, campaigns.ROTATION_CASES)
    paused = campaigns.launch(by, name="Paused")
    lifecycle.pause(paused, by)
    made = {
        "defended": defended,
        "failed": failed,
        "running": running,
        "paused": paused,
        "rotating": rotating,
    }
    return {state: campaign.pk for state, campaign in made.items()}


def _is_page(response):
    is_download = response.streaming or "Content-Disposition" in response
    return not is_download and response.content.lstrip().lower().startswith(b"<!doctype")
