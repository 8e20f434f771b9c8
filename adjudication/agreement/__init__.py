"""Agreement among readers, from (item, rater, label) triples. It needs no database, so an audit can repeat it."""

from adjudication.agreement.confusion import Confusion
from adjudication.agreement.pooling import DawidSkene, dawid_skene, majorities
from adjudication.agreement.ratings import Ratings, Triple
from adjudication.agreement.summary import Agreement, Alpha, Figure, Undefined, agreement

__all__ = [
    "Agreement",
    "Alpha",
    "Confusion",
    "DawidSkene",
    "Figure",
    "Ratings",
    "Triple",
    "Undefined",
    "agreement",
    "dawid_skene",
    "majorities",
]
