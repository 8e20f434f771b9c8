"""Which contested cases readers get. It needs no database, so an audit can repeat it."""

from collections.abc import Iterable

from solver.streams import Purpose, simple_sample, stream_for


def draw_cases(frame: Iterable[int], size: int, seed: int) -> list[int]:
    """A simple random sample of the case indexes, in order. Its stream is apart from that of the rates' sample."""
    return sorted(simple_sample(sorted(frame), size, stream_for(seed, 0, Purpose.READING, "frame")))
