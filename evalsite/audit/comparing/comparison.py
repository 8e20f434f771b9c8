"""Everything that is known of two campaigns together."""

from collections.abc import Callable
from dataclasses import dataclass

from evalsite.audit.comparing import protocols
from evalsite.audit.comparing.measures import MEASURES, Finding, finding_of
from evalsite.audit.comparing.pairing import Group, Pairing, pairing_of
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.words.wording import state_name
from solver.states import State

CHANGED = "changed"


@dataclass(frozen=True)
class Selection:
    """A set of pairs that a link can name."""

    name: str
    title: str
    wanted: Callable[[Group], bool]


@dataclass(frozen=True)
class Cell:
    selection: Selection
    count: int
    is_same: bool


@dataclass(frozen=True)
class Line:
    state: State
    cells: list[Cell]

    @property
    def total(self) -> int:
        return sum(cell.count for cell in self.cells)


@dataclass(frozen=True)
class Comparison:
    here: Campaign
    there: Campaign
    frozen: bool
    pairing: Pairing
    differences: list[protocols.Difference]

    @property
    def obstacles(self) -> list[str]:
        return protocols.obstacles(self.differences)

    @property
    def findings(self) -> list[Finding]:
        """None where no conclusion may be drawn."""
        if self.obstacles or not self.pairing.shared:
            return []
        return [finding_of(self.pairing, measure) for measure in MEASURES]

    @property
    def columns(self) -> dict[State, int]:
        """The other campaign's states that occur, with their totals."""
        totals = {
            state: sum(
                len(pairs) for group, pairs in self.pairing.groups.items() if group.there.state == state
            )
            for state in State
        }
        return {state: total for state, total in totals.items() if total}

    @property
    def lines(self) -> list[Line]:
        lines = [Line(own, [self._cell(own, other) for other in self.columns]) for own in State]
        return [line for line in lines if line.total]

    def _cell(self, own: State, other: State) -> Cell:
        selection = _of_cell(own, other)
        return Cell(selection, self.pairing.count(selection.wanted), own is other)


def compare(here: Campaign, there: Campaign, *, frozen: bool = False) -> Comparison:
    return Comparison(
        here, there, frozen, pairing_of(here, there, frozen=frozen), protocols.differences(here, there)
    )


def _of_cell(own: State, other: State) -> Selection:
    title = f"{state_name(own)} in " + ("both" if own is other else f"A, {state_name(other).lower()} in B")
    return Selection(
        f"{own}.{other}", title, lambda group: (group.here.state, group.there.state) == (own, other)
    )


SELECTIONS = {
    selection.name: selection
    for selection in (
        Selection(CHANGED, "Cases whose state differs", lambda group: group.here.state != group.there.state),
        *(_of_cell(own, other) for own in State for other in State),
        *(Selection(f"{each.name}-a", f"{each.title} only in A", each.only_here) for each in MEASURES),
        *(Selection(f"{each.name}-b", f"{each.title} only in B", each.only_there) for each in MEASURES),
    )
}
