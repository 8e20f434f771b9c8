import pytest

from adjudication import managing, studies
from adjudication.answers import record_answer, skip
from adjudication.design import Design, Mode, Rule
from adjudication.leases import next_lease
from adjudication.models import Judgment, Purpose
from adjudication.needs import needs
from adjudication.studies import StudyProgress
from tests.adjudication.reading import add, read, study_with


def test_counts(readers):
    study = study_with(readers)
    studies.enrol(study, readers[0])
    add(study, "control", purpose=Purpose.CONTROL)
    next_lease(study, readers[0])
    studies.record_unblinding(readers[0], ["source-a"])
    for reader in readers[:2]:
        read(study, reader)
    add(study, "b")
    read(study, readers[0])
    assert studies.progress(study) == StudyProgress(
        items=2, settled=1, judgments=3, enrolled=4, readers=2, unblinded_readers=1, starved=0
    )


def test_two_readers_who_disagree_need_a_third(readers):
    study = study_with(readers[:2])
    read(study, readers[0], 0)
    next_lease(study, readers[1])
    assert studies.progress(study).starved == 0
    read(study, readers[1], 1)
    assert studies.progress(study).starved == 1
    studies.enrol(study, readers[2])
    assert studies.progress(study).starved == 0


def test_siblings_cannot_share_readers(readers):
    study = study_with(readers[:3])
    add(study, "sibling", source="source-a")
    assert studies.progress(study).starved == 1
    studies.enrol(study, readers[3])
    assert studies.progress(study).starved == 0


def test_sources_seen_in_another_study_count(readers):
    next_lease(study_with(readers), readers[0])
    assert studies.progress(study_with(readers[:2], keys="ab")).starved == 1


def test_a_lone_reader_is_enough_until_they_leave(readers):
    study = study_with(readers[:1], reads=1)
    add(study, "sibling", source="source-a")
    next_lease(study, readers[0])
    assert studies.progress(study).starved == 0
    studies.withdraw(study, readers[0])
    assert studies.progress(study).starved == 2


@pytest.mark.parametrize("mode", Mode)
def test_skips_and_exclusions_use_up_the_team(readers, mode):
    study = study_with(readers, mode=mode)
    skip(next_lease(study, readers[0]))
    read(study, readers[1])
    studies.enrol(study, readers[2], adjudicator=True)
    assert studies.progress(study).starved == 0
    managing.exclude(study, readers[1], None, "Too fast")
    assert studies.progress(study).starved == 1


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize(("reads", "rule"), [(2, Rule.THIRD_READ), (3, Rule.THIRD_READ), (2, Rule.UNANIMITY)])
@pytest.mark.parametrize("agreeing", [True, False])
def test_the_people_and_reads_needed_are_those_that_a_study_uses(
    django_user_model, mode, reads, rule, agreeing
):
    needed = needs(Design(mode, reads, rule), items=2, items_per_source=2)
    people = needed.least_people if agreeing else needed.most_people
    team = [django_user_model.objects.create_user(f"reader{number}") for number in range(people)]
    study = study_with(team, reads=reads, rule=rule, mode=mode)
    add(study, "sibling", source="source-a")
    for number, reader in enumerate(team):
        assert studies.progress(study).settled < 2
        while lease := next_lease(study, reader):
            record_answer(lease, 0 if agreeing else number % 3)
    assert studies.progress(study).settled == 2
    assert Judgment.objects.count() == (needed.least_reads if agreeing else needed.most_reads)


def test_controls_and_training_add_reads():
    needed = needs(Design(controls=0.1), items=90, training=5)
    assert (needed.least_reads, needed.most_reads) == (180 + 20 + 2 * 5, 270 + 30 + 3 * 5)
