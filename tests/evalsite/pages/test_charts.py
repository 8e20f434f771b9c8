from evalsite.campaigns.figures.results import Results
from evalsite.campaigns.showing import charts
from solver.states import State
from solver.statistics.accuracy import robust_accuracy


def test_the_floor_and_ceiling_fall_between_segments():
    states = dict.fromkeys(State, 10) | {State.CERTIFIED: 30}
    correct = states | {State.CLEAN_FAILURE: 0, State.ERROR: 4, State.PENDING: 3}
    results = Results(states, correct, 0, robust_accuracy(100, correct, unscored=7), None, {})
    assert (results.accuracy.floor, results.accuracy.ceiling) == (30, 74)
    assert [(segment.state, segment.start, segment.width) for segment in charts.state_segments(results)] == [
        ("certified", 0, 30),
        ("unbroken", 30, 10),
        ("pending", 40, 10),
        ("conflict", 50, 10),
        ("error", 60, 4),
        ("contested", 64, 10),
        ("error", 74, 6),
        ("broken", 80, 10),
        ("clean_failure", 90, 10),
    ]


def test_bars_grow_either_way_from_a_shared_zero():
    rows = charts.score_rows(0, [3, -1], [1, 2])
    bars = [[(score.start, score.width, score.is_answer) for score in row.scores] for row in rows]
    assert bars == [[(25, 75, True), (25, 25, False)], [(0, 25, False), (25, 50, True)]]


def test_of_many_classes_the_leaders_and_the_label_are_shown():
    rising = list(range(100))
    rows = charts.score_rows(50, rising, rising[::-1])
    assert [row.index for row in rows] == [99, 98, 97, 96, 95, 50, 4, 3, 2, 1, 0]
