"""Applying the study's rule to an item's judgments."""

from adjudication import settling
from adjudication.choices import to_columns
from adjudication.models import Item
from adjudication.signals import items_resolved


def review(item: Item) -> None:
    """Settle the item or open another seat, if its reads call for that. The caller holds its lock."""
    design = item.study.design
    answers = [judgment.choice for judgment in item.judgments.order_by("pk")]
    item.seats = settling.seats_wanted(answers, design.reads, design.rule)
    if settlement := settling.settle(answers, design.reads, design.rule):
        item.resolutions.create(**to_columns(settlement.choice), basis=settlement.basis)
        item.settled, item.disputed = True, settlement.basis is settling.Basis.DISPUTED
    item.save(update_fields=["seats", "settled", "disputed"])
    if settlement:
        items_resolved.send(sender=Item, study=item.study, keys=[item.key])
