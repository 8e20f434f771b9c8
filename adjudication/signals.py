from django.dispatch import Signal

# Arguments: study, key. Sent inside the transaction that stores the resolution, so a receiver's changes
# and the answer that caused them are kept or dropped together.
item_resolved = Signal()
