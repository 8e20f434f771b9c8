import pytest

from adjudication import lookups
from adjudication.models import Item, Lease, Study
from tests.adjudication.reading import read, study_with


@pytest.mark.parametrize("settled", [False, True])
@pytest.mark.parametrize("keys", [[], ["b"], ["c", "a", "b", "' OR 1=1 --"]])
def test_rows_are_those_that_the_orm_finds(readers, keys, settled):
    study, _ = (study_with(readers, "abc", reads=1) for _ in range(2))
    read(study, readers[0])
    expected = study.items.filter(key__in=keys, settled=settled).order_by("pk")
    assert lookups.rows(Item, key=keys, settled=settled, study_id=study.pk) == list(expected)


def test_values_are_converted_as_the_orm_converts_them(readers):
    study = study_with(readers)
    read(study, readers[0])
    found = lookups.the(Lease, reader_id=readers[0].pk), lookups.the(Study, id=study.pk)
    for row in found:
        expected = type(row).objects.values().get()
        assert {name: getattr(row, name) for name in expected} == expected
