"""Each is sent inside the transaction that makes the change, so a receiver's changes are kept or dropped with it."""

from django.dispatch import Signal

# Arguments: study, keys. These items have been settled, settled anew or reopened. Their sources are locked,
# but other readers may be settling other sources meanwhile.
items_resolved = Signal()

# Arguments: study, event.
study_changed = Signal()

# Argument: study. A question, not a change: a receiver returns True if it may still add items.
items_expected = Signal()
