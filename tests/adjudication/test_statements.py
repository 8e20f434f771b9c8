"""The prepared statements must store and find just what the ORM does."""

from datetime import timedelta

import psycopg
import pytest
from django.db import IntegrityError, close_old_connections, connection, transaction
from django.utils import timezone

from adjudication import lookups, statements, studies, writing
from adjudication.append_only import AppendOnlyError
from adjudication.compiling import Compiled
from adjudication.models import Edition, Item, Judgment, Lease, Seat, Study
from tests.adjudication.reading import read, study_with

AWKWARD = "%s %(x)s ' \" \\ é 😀"


def values_of(row):
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def stored(row):
    return type(row).objects.values().get(pk=row.pk)


@pytest.fixture
def study(readers):
    study = study_with(readers, "abc", reads=2)
    for reader in readers[:2]:
        read(study, reader)
    return study


def test_a_joined_row_and_its_relation_are_the_orms(study, readers, django_assert_num_queries):
    (judgment,) = lookups.joined(Judgment, "item", "own.reader_id = %s", [readers[0].pk])
    with django_assert_num_queries(0):
        item = judgment.item
    assert (values_of(judgment), values_of(item)) == (stored(judgment), stored(item))
    assert (item.pk, judgment.created.utcoffset()) == (judgment.item_id, timedelta(0))


def test_an_inserted_row_is_read_back_as_one_that_the_orm_saved(study):
    fields = {"study": study, "instructions": AWKWARD, "examples": [{"z": 1e20, "a": AWKWARD}]}
    fields["created"] = timezone.now()
    ours, theirs = writing.insert(Edition(number=2, **fields)), Edition.objects.create(number=3, **fields)
    assert stored(ours) | {"id": theirs.pk, "number": 3} == stored(theirs)
    assert values_of(lookups.the(Edition, id=ours.pk)) == stored(ours)


def test_a_duplicate_is_refused_or_passed_over_as_asked(study):
    with pytest.raises(IntegrityError), transaction.atomic():
        writing.insert(Edition(study=study, number=1))
    assert not writing.insert_if_new(Edition(study=study, number=1))
    assert writing.insert_if_new(Edition(study=study, number=2))
    assert study.editions.count() == 2


def test_an_update_changes_only_the_named_fields_of_the_given_rows(study):
    items = list(study.items.order_by("pk"))
    expected = list(map(values_of, items))
    for item, row in zip(items[:2], expected, strict=False):
        item.key = row["key"] = AWKWARD + item.key
        item.source = "not to be stored"
    writing.update(items[:2], "key")
    writing.assign(items[1:], "position", 2**61)
    for row in expected[1:]:
        row["position"] = 2**61
    assert list(map(stored, items)) == expected


def test_put_adds_and_replaces(study):
    lease, seats = Lease.objects.first(), Seat.objects.count()
    lease.comment = AWKWARD
    writing.put([lease])
    writing.put([Seat(lease.seat_id), Seat(2**40)])
    assert (stored(lease), Seat.objects.count()) == (values_of(lease), seats + 1)


def test_evidence_cannot_be_changed(study):
    rows = [Judgment.objects.first()]
    with pytest.raises(AppendOnlyError):
        writing.put(rows)
    with pytest.raises(AppendOnlyError):
        writing.update(rows, "comment")
    with pytest.raises(AppendOnlyError):
        writing.assign(rows, "comment", "changed")


def test_a_compiled_query_takes_each_calls_own_arguments(study, readers):
    def build(study_id, keys):
        found = Judgment.objects.filter(item__study=study_id, item__key__in=keys, comment="").order_by("pk")
        return found.values_list("item__key", "created", "time_taken", "blind")

    other, compiled = study_with(readers, "ab", reads=1), Compiled(build)
    many = [*"abc", *map(str, range(statements.MOST_PARAMETERS))]
    for keys in [[], ["a"], ["b"], ["c"], ["a", "a"], ["b", AWKWARD], [*"abc"], many]:
        for each in (study, other):
            assert list(map(tuple, compiled(each.pk, keys))) == list(build(each.pk, keys))
    assert len(compiled(study.pk, [*"abc"])) == 2


def test_the_same_key_in_another_study_is_another_item(readers):
    first, second = (study_with(readers, "a", reads=1) for _ in range(2))
    read(first, readers[0])
    assert studies.items_by_key(second, ["a"]) == [Item.objects.get(study=second)]
    assert (list(studies.resolutions(first, ["a"])), studies.resolutions(second, ["a"])) == (["a"], {})


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL has a server")
def test_the_next_request_replaces_a_connection_that_the_server_has_ended(monkeypatch):
    monkeypatch.setattr(statements, "TRUSTED_SECONDS", float("inf"))
    ((backend,),) = statements.fetch("SELECT pg_backend_pid()", [])
    with psycopg.connect(**connection.get_connection_params()) as other:
        other.execute("SELECT pg_terminate_backend(%s, 60000)", [backend])
    close_old_connections()
    assert lookups.rows(Study, locked=False) == []
