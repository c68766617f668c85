from types import SimpleNamespace

from splitwood.search import clock


def test_time_that_one_tree_leaves_goes_to_the_later_ones(monkeypatch):
    readings, deadlines = iter([0, 1, 100, 106, 200, 200]), []
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: next(readings)))
    shared = clock.Clock(9, n_trees=3)
    for _ in range(3):
        with shared.turn() as deadline:
            deadlines.append(deadline)
    assert deadlines == [3, 104, 202]
