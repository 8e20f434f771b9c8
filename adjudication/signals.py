"""Each is sent inside the transaction that makes the change, so a receiver's changes are kept or dropped with it."""

from django.dispatch import Signal

# Arguments: study, keys. These items have been settled, settled anew or reopened.
items_resolved = Signal()

# Arguments: study, event.
study_changed = Signal()

# Argument: study. It is about to be locked for a change. Whoever takes a lock on receiving the signals above
# takes it here too, so that theirs always comes first.
study_locking = Signal()

# Argument: study. A question, not a change: a receiver returns True if it may still add items.
items_expected = Signal()
