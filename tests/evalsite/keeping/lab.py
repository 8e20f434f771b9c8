"""A well-used installation. Run as a program, it fills one, or carries on in one that was restored."""

import json
import sys
from pathlib import Path

import django

PASSWORD = "a password that must survive"
AWKWARD = 'Tab\t, line\r\n, \\N, \\., "quotes", %s, \u2028 and \U0001f9ea'


def fill(folder):
    """Its last campaign is deleted, and `judged` has a study that is half read."""
    from evalsite.campaigns.models import Campaign, ThreatSpec
    from evalsite.campaigns.reviewing import remarks
    from evalsite.keeping import archiving, deleting
    from tests.evalsite.keeping.test_exact_json import AWKWARD as NUMBERS
    from tests.evalsite.pages import route_world

    team = route_world.Team(folder)
    route_world._of_outside_readers(team)
    team.evaluator.set_password(PASSWORD)
    team.evaluator.save()
    route_world._signed_in(team.evaluator)
    remarks.comment(team.judged.cases.first(), team.evaluator, AWKWARD)
    ThreatSpec.objects.create(sha256="awkward", parameters=NUMBERS)
    last = route_world.campaigns.launch(team.evaluator, name="Doomed")
    route_world.campaigns.finish(last)
    archiving.archive(last, None)
    deleting.delete(Campaign.objects.get(pk=last.pk), None, "Doomed")
    return {"judged": team.judged.pk, "deleted": last.pk}


def carry_on(judged):
    from django.contrib.auth import authenticate

    from evalsite.artifacts import store
    from evalsite.artifacts.models import Artifact
    from evalsite.campaigns.models import Campaign
    from evalsite.campaigns.reviewing import chain
    from tests.support import campaigns, readers

    evaluator = authenticate(username="evaluator", password=PASSWORD)
    campaign = Campaign.objects.get(pk=judged)
    before = campaign.study.items.filter(settled=True).count()
    readers.read_all(campaign, readers.enlist(campaign, 3, "later"))
    return {
        "signed_in": evaluator.username,
        "newly_settled": campaign.study.items.filter(settled=True).count() - before,
        "next_campaign": campaigns.launch(evaluator).pk,
        "chain_faults": [fault for each in Campaign.objects.all() if (fault := chain.check(each).fault)],
        "artifacts": sorted({store.check(each.pk) for each in Artifact.objects.all()}),
    }


def main(action, argument):
    django.setup()
    from django.test.utils import setup_test_environment

    from evalsite import installation

    setup_test_environment()
    installation.prepare()
    print(json.dumps(fill(Path(argument)) if action == "fill" else carry_on(int(argument))))


if __name__ == "__main__":
    main(*sys.argv[1:])
