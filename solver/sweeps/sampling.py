"""Which cases a sweep draws."""

from collections.abc import Sequence

from solver.streams import Purpose, simple_sample, stream_for


def drawn_cases(seed: int, indexes: Sequence[int], size: int | None) -> list[int]:
    """From all of a campaign's, in order, so that no result has a say. A larger sample holds every smaller one."""
    return simple_sample(indexes, size, stream_for(seed, 0, Purpose.SEARCH, "sweep sample"))
