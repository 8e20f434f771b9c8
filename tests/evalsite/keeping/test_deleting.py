import math
import threading
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from adjudication.models import Lease, Stimulus, Study, Unblinding
from evalsite.artifacts import discards, store
from evalsite.artifacts.models import Artifact, Discard
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.audit.checking.auditing import Options, audit
from evalsite.campaigns import lifecycle
from evalsite.campaigns.amending import replay
from evalsite.campaigns.inputs import held_out
from evalsite.campaigns.models import Campaign, Candidate, Status, System, Tombstone
from evalsite.campaigns.reviewing import remarks
from evalsite.keeping import archiving, belongings, deleting, purging, references
from evalsite.keeping.schema import Schema
from solver.errors import InputError
from tests.evalsite.pages import route_world
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns, readers

AT_ONCE = timedelta()
NOT_OF_A_CAMPAIGN = {
    *("auth.user", "auth.group", "auth.permission", "contenttypes.contenttype", "sessions.session"),
    *("accounts.invitation", "accounts.signinlink", "accounts.resetlink", "accounts.guess"),
    *("adjudication.outsider", "adjudication.unblinding", "campaigns.presence"),
    *("campaigns.tombstone", "campaigns.use", "campaigns.usedexample"),
}
GO_UNLESS_SHARED = {
    *("artifacts.artifact", "artifacts.discard", "adjudication.stimulus", "adjudication.seat"),
    *("campaigns.modelfile", "campaigns.datafile", "campaigns.system", "campaigns.threatspec"),
}
NOT_BACKED_UP = {
    *("sessions.session", "accounts.signinlink", "accounts.resetlink", "accounts.guess"),
    *("campaigns.presence", "campaigns.upload"),
}


def delete(campaign, **options):
    archiving.archive(campaign, None)
    return deleting.delete(Campaign.objects.get(pk=campaign.pk), None, campaign.name, **options)


def labels(models):
    return {model._meta.label_lower for model in models}


def passes_audit(campaign, folder):
    write_bundle(Campaign.objects.get(pk=campaign.pk), folder)
    return audit(folder, Options(None, False, 1, lambda *_: None)).passed


def test_no_model_is_forgotten_by_backup_or_deletion(db):
    """A new model fails here unless it hangs from a campaign or a study, or someone has decided its fate."""
    owned = {*belongings.paths_to(Campaign), *belongings.paths_to(Study)}
    assert labels(apps.get_models()) - labels(owned) == NOT_OF_A_CAMPAIGN | GO_UNLESS_SHARED
    everything = labels(apps.get_models(include_auto_created=True))
    assert everything - Schema.of_database().lasting.keys() == NOT_BACKED_UP
    pointing_in = {str(key) for table in owned for key in belongings.keys_to(table) if key.model not in owned}
    assert pointing_in == {"campaigns.Use.campaign", "campaigns.Use.amendment"}


def test_deleting_every_campaign_leaves_only_what_is_promised(own_store, tmp_path):
    team = route_world.Team(tmp_path)
    route_world._of_outside_readers(team)
    remarks.comment(team.judged.cases.first(), team.evaluator, "Looks odd")
    campaigns.finish(lifecycle.launch(Campaign.objects.get(pk=team.values["draft"]), team.evaluator))
    seen = set(Lease.objects.values_list("reader", "source"))
    doomed = list(Campaign.objects.filter(trial_of=None))
    for campaign in doomed:
        delete(campaign, with_files=True)
        connection.check_constraints()
    purging.purge(AT_ONCE)

    left = labels(model for model in apps.get_models() if model._base_manager.exists()) - NOT_OF_A_CAMPAIGN
    emptied = {"adjudication.study", "adjudication.item", "adjudication.lease", "adjudication.stimulus"}
    assert left == {"artifacts.discard", *emptied}
    assert [bytes(each.content) for each in Stimulus.objects.all()] == [b""]
    assert list(store.listing()) == []
    assert set(Lease.objects.values_list("reader", "source")) == seen != set()
    assert Tombstone.objects.count() == len(doomed)


def test_what_another_campaign_needs_stays_and_the_rest_goes_after_a_wait(own_store, evaluator, tmp_path):
    kept = campaigns.linf_campaign(evaluator.user, cases=campaigns.LINF_CASES[1:3])
    needed = set(Artifact.objects.values_list("pk", flat=True))
    doomed = campaigns.linf_campaign(evaluator.user, cases=campaigns.LINF_CASES[1:4])
    own = set(Artifact.objects.values_list("pk", flat=True)) - needed
    assert needed & set(Candidate.objects.filter(case__campaign=doomed).values_list("artifact", flat=True))
    delete(doomed, with_files=True)
    assert purging.purge() == 0
    assert purging.purge(AT_ONCE) == len(own) > 0
    assert {entry.sha256 for entry in store.listing()} == needed
    assert passes_audit(kept, tmp_path / "bundle")


def test_held_out_uses_and_what_readers_have_seen_outlast_it(rotated, evaluator):
    first, second = readers.enlist(rotated, 2)
    readers.read_all(rotated, [first])
    evaluator.get(url("case", rotated, 0))
    unblinded = list(Unblinding.objects.values_list("user", "source"))
    delete(rotated)

    later = campaigns.rotation_campaign(evaluator.user)
    usage = held_out.usage_of(later)
    assert (usage.uses_before, usage.campaigns, usage.cases_used_before) == (1, 2, 3)
    assert list(Unblinding.objects.values_list("user", "source")) == unblinded != []
    readers.enlist(later, 2)
    assert readers.read_one(later, first, 0) is None
    assert readers.read_one(later, second, 0) is not None


def test_a_campaign_that_replayed_it_keeps_its_states_and_its_pictures(rotated, evaluator, tmp_path):
    readers.read_all(rotated, readers.enlist(rotated, 1))
    new = campaigns.rotation_campaign(evaluator.user, reads=1, name="Again")
    replay.start(new, rotated, None)
    states = list(campaigns.finish(new).cases.values_list("state", flat=True))
    assert states == ["broken", "broken", "clean_failure"]
    delete(rotated, with_files=True)
    connection.check_constraints()
    assert list(new.cases.values_list("state", flat=True)) == states
    assert "Again" in words(evaluator.get(url("result", new)))
    assert passes_audit(new, tmp_path / "bundle")


def test_it_takes_an_archived_campaign_and_its_name(finished):
    with pytest.raises(InputError, match="Archive it first"):
        deleting.delete(finished, None, finished.name)
    archiving.archive(finished, None)
    finished.refresh_from_db()
    for wrong in ("", "bars", "Bars 2"):
        with pytest.raises(InputError, match="not this campaign's name"):
            deleting.delete(finished, None, wrong)
    assert Campaign.objects.get().status == Status.FINISHED and not Discard.objects.exists()
    head = finished.log.last().sha256
    tombstone = deleting.delete(finished, User.objects.first(), " Bars ")
    assert (tombstone.number, tombstone.log_head, tombstone.cases) == (finished.pk, head, 6)
    with pytest.raises(InputError, match="just been deleted"):
        deleting.delete(finished, None, "Bars")


@pytest.fixture
def discarded(own_store):
    artifact = store.put(b"the same bytes")
    discards.add([artifact.pk])
    return artifact


def meanwhile(monkeypatch, act):
    """Acts once a purge has read the database and found the artifact unneeded."""

    def unneeded(hashes, real=references.unneeded):
        found = real(hashes)
        act()
        return found

    monkeypatch.setattr(references, "unneeded", unneeded)


def test_storing_the_same_bytes_during_a_purge_saves_them(discarded, monkeypatch):
    meanwhile(monkeypatch, lambda: store.put(b"the same bytes"))
    assert purging.purge(AT_ONCE) == 0
    assert store.read(Artifact.objects.get().pk) == b"the same bytes"


def test_coming_to_refer_to_it_during_a_purge_saves_it(discarded, monkeypatch):
    meanwhile(monkeypatch, lambda: System.objects.create(sha256="new", model=discarded, parameters={}))
    assert purging.purge(AT_ONCE) == 0
    assert store.read(Artifact.objects.get().pk) == b"the same bytes"


def test_a_writer_that_meets_the_removal_gets_no_row_without_a_file(transactional_db, discarded, monkeypatch):
    """Its file was written before the removal, and it comes to save the row in the middle of it."""
    outcomes, started = [], threading.Event()

    def record():
        try:
            started.set()
            with transaction.atomic():
                store.record([Artifact(sha256=discarded.pk, size=discarded.size)])
        except StorageUnavailable as error:
            outcomes.append(str(error))
        finally:
            connection.close()

    def delete_file(sha256, real=store.delete):
        writer.start()
        started.wait()
        real(sha256)

    writer = threading.Thread(target=record)
    monkeypatch.setattr(store, "delete", delete_file)
    assert purging.purge(AT_ONCE) == 1
    writer.join()
    assert "Try again" in outcomes[0] and not Artifact.objects.exists()
    assert store.read(store.put(b"the same bytes").pk) == b"the same bytes"
    assert not Discard.objects.exists()


def test_a_purge_that_failed_is_not_repeated_at_every_sweep(discarded, monkeypatch):
    tries = []

    def refused():
        tries.append("purge")
        raise StorageUnavailable("These keys may not delete.")

    Discard.objects.update(since=timezone.now() - 2 * discards.WAIT)
    monkeypatch.setattr(purging, "purge", refused)
    monkeypatch.setattr(purging, "_failed_at", -math.inf)
    for pause, expected in [(3600, 1), (3600, 1), (0, 2)]:
        monkeypatch.setattr(purging, "PAUSE_SECONDS", pause)
        purging.purge_in_background()
        with purging._purging:
            assert len(tries) == expected
