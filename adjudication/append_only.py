"""A base for evidence: rows can be added, and the ORM refuses to change or remove them."""

from typing import Any, NoReturn, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)


class AppendOnlyError(TypeError):
    def __init__(self, model: type[models.Model]) -> None:
        super().__init__(f"{model.__name__} rows are evidence: they cannot be changed or deleted.")


class AppendOnlyQuerySet(models.QuerySet[Row]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError(self.model)

    def delete(self) -> NoReturn:
        raise AppendOnlyError(self.model)


class AppendOnly(models.Model):
    objects = AppendOnlyQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise AppendOnlyError(type(self))
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError(type(self))


def unguarded(model: type[Row]) -> models.QuerySet[Row]:
    """The one way past the guard. It is for the deliberate deletion of a campaign, and for nothing else."""
    return models.QuerySet(model)


def erase(rows: models.QuerySet[Row]) -> None:
    """Past the guard, in one statement. The database checks foreign keys when the transaction ends."""
    doomed: Any = unguarded(rows.model).filter(pk__in=rows.values("pk"))
    doomed._raw_delete(doomed.db)
