from adjudication.models.evidence import VOTES, Judgment, Resolution, Round
from adjudication.models.items import Item, Lease, Purpose, Seat, Stimulus, Unblinding, random_position
from adjudication.models.outside import Outsider
from adjudication.models.study import Edition, Enrolment, Event, Medium, Study

__all__ = [
    "VOTES",
    "Edition",
    "Enrolment",
    "Event",
    "Item",
    "Judgment",
    "Lease",
    "Medium",
    "Outsider",
    "Purpose",
    "Resolution",
    "Round",
    "Seat",
    "Stimulus",
    "Study",
    "Unblinding",
    "random_position",
]
