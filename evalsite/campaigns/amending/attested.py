"""What came of solving solver-attested cases again."""

from django.db.models import Count, Q

from evalsite.campaigns.amending.reruns import SOLVE_ATTESTED
from evalsite.campaigns.models import Amendment
from evalsite.campaigns.words.wording import counted
from solver.evidence import Outcome

ENDINGS = {
    "refuted": (Q(outcome=Outcome.WITNESS), "now in conflict, since a witness contradicts the proof"),
    "checkable": (Q(outcome=Outcome.PROVED, solver_attested=False), "proved with a certificate"),
    "repeated": (Q(outcome=Outcome.PROVED, solver_attested=True), "proved again, but still solver-attested"),
    "late": (Q(outcome=Outcome.TIMEOUT), "out of time, and so still solver-attested"),
    "unsettled": (
        Q(outcome__in=[Outcome.INCONCLUSIVE, Outcome.ERROR]),
        "not settled, and so still solver-attested",
    ),
}


def outcome_of(amendment: Amendment) -> str:
    """Empty for any other amendment, and until it has begun."""
    if amendment.document.get("rerun") != SOLVE_ATTESTED.name:
        return ""
    counts = amendment.attempts.aggregate(
        **{name: Count("pk", filter=condition) for name, (condition, _) in ENDINGS.items()}
    )
    return " ".join(
        f"{counted(counts[name], 'case')} {words}." for name, (_, words) in ENDINGS.items() if counts[name]
    )
