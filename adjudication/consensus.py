"""The disagreement rule: agreeing first reads settle an item; otherwise a third read decides by majority."""

from collections import Counter
from collections.abc import Sequence

from adjudication.choices import Choice, to_columns
from adjudication.models import MAX_SEATS, Item, Resolution
from adjudication.signals import item_resolved


def majority(answers: Sequence[Choice]) -> Choice:
    """The answer that more than half of the readers gave, or None: the item is then uncertain."""
    answer, votes = Counter(answers).most_common(1)[0]
    return answer if 2 * votes > len(answers) else None


def review(item: Item) -> None:
    """Once every seat has answered, settle the item or open another seat. The caller holds its lock."""
    answers = [judgment.choice for judgment in item.judgments.all()]
    if len(answers) < item.seats:
        return
    if len(set(answers)) > 1 and item.seats < MAX_SEATS:
        item.seats += 1
        item.save(update_fields=["seats"])
    else:
        resolve(item, majority(answers))


def resolve(item: Item, answer: Choice) -> None:
    Resolution.objects.create(item=item, **to_columns(answer))
    item.settled = True
    item.save(update_fields=["settled"])
    item_resolved.send(sender=Item, study=item.study, key=item.key)
