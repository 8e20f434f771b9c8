"""Each is sent inside the transaction that makes the change, so a receiver's changes are kept or dropped with it."""

from django.dispatch import Signal

# Arguments: study, keys. These items have been settled, settled anew or reopened.
items_resolved = Signal()

# Arguments: study, event.
study_changed = Signal()
