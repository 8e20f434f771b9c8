from django.dispatch import Signal

# Arguments: invitation, user. Sent inside the transaction that creates the account.
invitation_accepted = Signal()
