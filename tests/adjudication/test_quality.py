from adjudication import quality
from adjudication.agreement import Undefined
from adjudication.agreement.readers import Share
from adjudication.models import Enrolment, Lease
from tests.adjudication.reading import read, study_with


def test_a_third_read_is_left_out_of_agreement(readers, django_assert_num_queries):
    study = study_with(readers)
    for reader, answer in zip(readers, [0, 1, 1], strict=False):
        read(study, reader, answer)
    with django_assert_num_queries(3):
        records = quality.records(study)
        found = {enrolment.reader: each for enrolment, each in records.qualities().items()}
    assert records.first_reads() == [("a", "R1", 0), ("a", "R2", 1)]
    assert [found[reader].reads for reader in readers] == [1, 1, 1, 0]
    assert [found[reader].agreement for reader in readers[:3]] == [Share(0, 1), Share(0, 1), Share(0, 0)]


def test_an_excluded_reader_counts_only_on_request(readers):
    study = study_with(readers[:2], keys="ab")
    for reader in readers[:2] * 2:
        read(study, reader, None)
    Enrolment.objects.filter(reader=readers[0]).update(excluded=True)
    records = quality.records(study)
    assert records.agreement().alpha.reason is Undefined.NO_SHARED_ITEMS
    assert records.agreement(with_excluded=True).confusion.totals == {None: 4}


def test_other_studies_are_left_out(readers):
    study, other = study_with(readers[:1], keys="ab"), study_with(readers[:1], keys="c")
    for each in study, study, other:
        read(each, readers[0])
    Lease.objects.update(skipped=True)
    (found,) = quality.records(study).qualities().values()
    assert (found.reads, found.reader.skips) == (2, 2)
