from adjudication import studies
from adjudication.leases import next_lease
from adjudication.studies import StudyProgress
from tests.adjudication.reading import add, read, study_with


def test_counts(readers):
    study = study_with(readers)
    studies.enrol(study, readers[0])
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
