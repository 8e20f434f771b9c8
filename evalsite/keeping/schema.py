"""The tables that an installation has after given migrations, which need not be this release's last."""

from dataclasses import dataclass
from functools import cached_property

from django.apps import apps
from django.db import connection, models
from django.db.migrations.loader import MigrationLoader

Migration = tuple[str, str]
Table = type[models.Model]

TRANSIENT = {
    "sessions.session",
    "accounts.signinlink",
    "accounts.resetlink",
    "accounts.guess",
    "campaigns.presence",
    "campaigns.upload",
}
"""Their rows would let someone in, or speak of processes and scratch files that a restore does not bring back."""


@dataclass(frozen=True)
class Schema:
    migrations: frozenset[Migration]
    loader: MigrationLoader

    @classmethod
    def after(cls, migrations: list[Migration]) -> "Schema":
        return cls(frozenset(migrations), MigrationLoader(None))

    @classmethod
    def of_database(cls) -> "Schema":
        return cls.after(list(MigrationLoader(connection).applied_migrations))

    @property
    def unknown(self) -> list[str]:
        """The migrations that only another release has."""
        return sorted(".".join(each) for each in self.migrations - set(self.loader.disk_migrations))

    @property
    def is_latest(self) -> bool:
        return self.migrations >= set(self.loader.graph.nodes)

    @cached_property
    def tables(self) -> list[Table]:
        """Without those that Django makes for many-to-many fields, which come and go with their owners."""
        known = sorted(self.migrations & set(self.loader.graph.nodes))
        registry = apps if self.is_latest else self.loader.project_state(known).apps
        return [table for table in registry.get_models() if table._meta.managed and not table._meta.proxy]

    @cached_property
    def lasting(self) -> dict[str, Table]:
        """Every table that a backup holds, by its label."""
        links = [link for table in self.tables for link in _links_of(table)]
        labelled = {table._meta.label_lower: table for table in [*self.tables, *links]}
        return {label: labelled[label] for label in sorted(labelled.keys() - TRANSIENT)}

    @property
    def columns(self) -> dict[str, list[str]]:
        return {label: list(fields_of(table)) for label, table in self.lasting.items()}


def fields_of(table: Table) -> dict[str, models.Field]:
    """By column, in an order that does not depend on whether the model came from code or from migrations."""
    fields = [field for field in table._meta.local_concrete_fields if not field.generated]
    return dict(sorted((str(field.column), field) for field in fields))


def _links_of(table: Table) -> list[Table]:
    through = (field.remote_field.through for field in table._meta.local_many_to_many)
    return [link for link in through if link and link._meta.auto_created]
