from django.dispatch import Signal

# Argument: campaign. Its machines' work has just finished. Sent inside that transaction, which holds its lock.
campaign_finished = Signal()
