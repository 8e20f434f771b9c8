from adjudication.models.evidence import Judgment, Resolution, Round
from adjudication.models.items import Item, Lease, Purpose, Stimulus, Unblinding, random_position
from adjudication.models.outside import Outsider
from adjudication.models.study import Edition, Enrolment, Event, Medium, Study

__all__ = [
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
    "Stimulus",
    "Study",
    "Unblinding",
    "random_position",
]
