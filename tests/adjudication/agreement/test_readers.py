import pytest
from scipy.stats import binomtest

from adjudication.agreement.readers import Flag, Read, Reader, Share, assess, first_reads

TEAM = [Reader("R1"), Reader("R2"), Reader("R3")]


def work(reader, choose=lambda item: item % 4, **facts):
    """Forty questions and twenty controls, whose class is their number modulo 4."""
    facts = {"seconds": 2.0} | facts
    questions = [Read(item, reader, choose(item), **facts) for item in range(40)]
    controls = [
        Read(item, reader, choose(item), "control", expected=item % 4, **facts) for item in range(40, 60)
    ]
    return questions + controls


@pytest.mark.parametrize(
    ("reader", "reads", "flags"),
    [
        (Reader("R4"), [], set()),
        (Reader("R4"), work("R4", lambda item: item % 4 if item % 20 else None), set()),
        (Reader("R4", qualified=False), [], {Flag.FAILED_TRAINING}),
        (Reader("R4", skips=30), work("R4"), {Flag.SKIPS}),
        (Reader("R4"), work("R4", seconds=0.1), {Flag.TOO_FAST}),
        (Reader("R4"), work("R4", blind=False), {Flag.NOT_BLIND}),
        (Reader("R4"), work("R4", lambda item: item % 3), {Flag.MISSES_CONTROLS, Flag.DISAGREES}),
        (Reader("R4"), work("R4", lambda _: 0), {Flag.MISSES_CONTROLS, Flag.DISAGREES, Flag.ONE_ANSWER}),
    ],
)
def test_a_flag_falls_on_its_reader_alone(reader, reads, flags):
    found = assess([*TEAM, reader], work("R1") + work("R2") + work("R3") + reads)
    assert [set(each.flags) for each in found] == [set(), set(), set(), flags]


def test_one_answer_is_not_flagged_if_everybody_gives_it():
    reads = [Read(item, reader.pseudonym, 0) for item in range(30) for reader in TEAM]
    assert [each.flags for each in assess(TEAM, reads)] == [(), (), ()]


def test_each_figure_counts_only_its_own_reads():
    readers = [Reader("R1"), Reader("R2"), Reader("R3", excluded=True)]
    reads = [
        Read("lesson", "R1", 1, "training", expected=1, seconds=0.1),
        Read("control", "R1", None, "control", expected=0, seconds=0.2),
        Read("decoy", "R1", 0, "control", seconds=3),
        Read("a", "R1", 0, seconds=5),
        Read("b", "R1", 1, round="extra"),
        *[Read("a", "R2", 0), Read("b", "R2", 0), Read("a", "R3", 2), Read("decoy", "R2", 1, "control")],
    ]
    first, second, excluded = assess(readers, reads)
    assert (first.reads, first.training, first.controls) == (4, Share(1, 1), Share(0, 1))
    assert (first.median_seconds, first.fast, second.median_seconds) == (3, Share(1, 3), None)
    assert (first.agreement, second.agreement, excluded.agreement) == (Share(1, 1), Share(1, 1), Share(0, 2))
    assert first_reads(readers, reads) == [("a", "R1", 0), ("a", "R2", 0), ("b", "R2", 0)]
    assert first_reads(readers, reads, with_excluded=True)[3:] == [("a", "R3", 2)]


def test_the_training_result_is_of_the_latest_attempt_and_a_skip_is_wrong():
    reads = [Read("lesson", "R1", choice, "training", expected=1, attempt=choice + 1) for choice in (0, 1)]
    (found,) = assess([Reader("R1", attempt=2, training_skips=2)], reads)
    assert found.training == Share(1, 3)


@pytest.mark.parametrize("count", [0, 7, 12])
def test_the_interval_matches_scipy(count):
    assert Share(count, 12).interval == pytest.approx(tuple(binomtest(count, 12).proportion_ci()))
