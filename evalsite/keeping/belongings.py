"""Which rows belong to a campaign. They are found by their foreign keys, so a table added later is not missed."""

from collections.abc import Iterator
from functools import cache

from django.apps import apps
from django.db import models
from django.db.models import Q, QuerySet

from adjudication.models import Study
from evalsite.campaigns.models import Campaign
from evalsite.keeping.schema import Table


@cache
def paths_to(owner: Table) -> dict[Table, str]:
    """For the owner and each table that cannot exist without it, the look-up of its key. Nearest first."""
    paths, latest = {owner: "pk"}, [owner]
    while latest:
        reached = [(key, parent) for parent in latest for key in keys_to(parent) if _is_owned_by(key)]
        latest = []
        for key, parent in reached:
            if key.model not in paths:
                paths[key.model] = f"{key.name}__{paths[parent]}"
                latest.append(key.model)
    return paths


def keys_to(target: Table) -> Iterator[models.ForeignKey]:
    for table in apps.get_models():
        keys = (field for field in table._meta.local_fields if isinstance(field, models.ForeignKey))
        yield from (key for key in keys if key.related_model is target)


def rows_of(campaigns: list[int]) -> dict[Table, QuerySet]:
    """The campaigns' own rows too, and none of their studies'. Each table comes after the one that it hangs from."""
    return _below(Campaign, campaigns)


def rows_of_study(study: Study) -> dict[Table, QuerySet]:
    return _below(Study, [study.pk])


def _below(owner: Table, keys: list[int]) -> dict[Table, QuerySet]:
    paths = paths_to(owner).items()
    return {table: table._base_manager.filter(Q(**{f"{path}__in": keys})).order_by() for table, path in paths}


def _is_owned_by(key: models.ForeignKey) -> bool:
    return not key.null or key.remote_field.on_delete is models.CASCADE
