"""Which rows refer to which artifacts: by a foreign key, or by a hash anywhere in their JSON or text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from django.apps import apps
from django.db import models
from django.db.models import QuerySet

from evalsite.artifacts.models import Artifact
from evalsite.batching import batched
from evalsite.campaigns.models import Campaign
from evalsite.keeping import belongings, cells
from evalsite.keeping.schema import Table

HASH = re.compile(r"[0-9a-f]{64}")
ROWS_AT_ONCE = 500


def artifacts_in(tables: Iterable[QuerySet]) -> dict[str, int]:
    """The size of each artifact that these rows refer to."""
    named = {sha256 for rows in tables for sha256 in _hashes_in(rows)}
    found = (Artifact.objects.filter(pk__in=batch).values_list("pk", "size") for batch in batched(named))
    return {sha256: size for sizes in found for sha256, size in sizes}


def unneeded(hashes: Collection[str], ignoring: Mapping[Table, QuerySet] | None = None) -> set[str]:
    """Those that no row refers to, or only the ignored. It reads the whole database."""
    left, ignoring = set(hashes), ignoring or {}
    for table in apps.get_models():
        rows = table._base_manager.all()
        if left:
            left.difference_update(
                _hashes_in(rows.exclude(pk__in=ignoring[table]) if table in ignoring else rows)
            )
    return left


def users_of(hashes: Collection[str]) -> dict[str, set[int]]:
    """The campaigns that refer to each of these, in their own rows or through their model and data."""
    wanted, users = set(hashes), defaultdict(set)
    for campaign in Campaign.objects.only("model_file", "data_file") if wanted else []:
        files = [file for file in (campaign.model_file, campaign.data_file) if file]
        library = [type(file)._base_manager.filter(pk=file.pk) for file in files]
        for rows in [*belongings.rows_of([campaign.pk]).values(), *library]:
            for sha256 in wanted.intersection(_hashes_in(rows)):
                users[sha256].add(campaign.pk)
    return dict(users)


def _hashes_in(rows: QuerySet) -> Iterator[str]:
    if columns := [cells.selected(field) for field in rows.model._meta.local_fields if _may_refer(field)]:
        for row in rows.order_by().values_list(*columns).iterator(ROWS_AT_ONCE):
            yield from HASH.findall(" ".join(filter(None, row)))


def _may_refer(field: models.Field) -> bool:
    return isinstance(field, models.JSONField | models.TextField) or field.related_model is Artifact
