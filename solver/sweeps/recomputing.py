"""A campaign's curves from its bundle."""

from collections.abc import Iterable, Mapping
from typing import Any

from solver.generation.counting import Totals
from solver.protocol import Protocol
from solver.statistics.curves import Sample, Standing, Swept, curves
from solver.sweeps import filing
from solver.sweeps.records import swept_cases
from solver.sweeps.sampling import drawn_cases


def standing_of(case: Any) -> Standing:
    """Of a case whose state has been derived, whether a row or a plain record. Sweeps are left out."""
    distance = case.witness.distance if case.witness else None
    return Standing(1, case.clean_outcome, case.state, case.solver_attested, distance, case.distance_floor)


def curves_from(
    protocol: Protocol,
    standings: Mapping[int, Standing],
    names: Iterable[str],
    read: filing.Read,
    totals: Totals | None = None,
) -> dict[str, Any]:
    """`standings` holds every case by its index. Raises InputError if a sweep's file is malformed."""
    names = [name for name in names if name.startswith(filing.FOLDER)]
    requests, swept = filing.requests_in(names, read), swept_cases(filing.results_in(names, read))
    whole = {index: each._replace(**swept.get(index, Swept())._asdict()) for index, each in standings.items()}
    samples = [
        Sample(request.radii, [whole[at] for at in drawn_cases(protocol.seed, sorted(whole), request.sample)])
        for request in requests
        if request.sample
    ]
    return curves(
        protocol, whole.values(), [radius for each in requests for radius in each.radii], totals, samples
    )
