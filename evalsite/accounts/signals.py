from django.dispatch import Signal

# Arguments: invitation, user. Sent inside the transaction that creates the account.
invitation_accepted = Signal()

# Arguments: user, by. Sent inside the transaction that removes the member.
member_leaving = Signal()
