import numpy as np
import pytest

from splitwood.export.colours import INK
from splitwood.plot.charts import WIDE, split_chart
from splitwood.plot.key import Key
from splitwood.plot.sample import Observed
from splitwood.table.schema import Column
from splitwood.tree.conditions import Condition
from tests.random_models import random_model

KEY = Key(random_model(0, 2), 0, [0])


def chart_of(branches, values, target):
    ones = np.ones(len(values))
    return split_chart(KEY, branches, np.array(values, float), Observed(ones, ones, np.array(target), ones))


def cut_at(threshold):
    return [Condition(0, Column("x"), high=threshold), Condition(0, Column("x"), low=threshold)]


@pytest.mark.parametrize("scale", [1e-12, 1, 1e9, 1e300])
def test_no_bar_straddles_the_threshold(scale):
    values = np.random.default_rng(0).normal(size=500) * scale
    chart = chart_of(cut_at(0.3 * scale), values, (values > 0.3 * scale).astype(int))
    (line,) = (box.x for box in chart.boxes if box.fill == INK)
    low, high = ([box for box in chart.boxes if box.fill == colour] for colour in KEY.colours)
    assert max(box.x for box in low) < line < min(box.x for box in high)


def test_whole_numbers_get_a_bar_each_and_gaps_their_own():
    chart = chart_of(cut_at(1.5), [1, 1, 1, 1, 2, 2, 3, np.nan], [0] * 8)
    assert [box.height for box in chart.boxes if box.fill == KEY.colours[0]] == [28, 14, 7, 7]
    assert chart.words[-1].text == "missing"


@pytest.mark.parametrize(
    "values",
    [[5, 5, 5], [np.nan, np.nan], [np.inf, -np.inf, 1], [-1e308, 1e308], [0, 5e-324], [1e15, 1e15 + 0.125]],
)
def test_odd_values_stay_inside_the_chart(values):
    chart = chart_of(cut_at(values[0] if np.isfinite(values[0]) else 0.5), values, [0] * len(values))
    assert all(-WIDE / 2 - 1 <= box.x <= box.x + box.width <= WIDE / 2 + 1 for box in chart.boxes)


def test_levels_are_grouped_by_branch_with_the_rare_ones_counted():
    column = Column("c", "category", tuple("abcdefg"))
    branches = [
        Condition(0, column, codes=frozenset(range(5)), missing=1),
        Condition(0, column, codes=frozenset({5, 6})),
    ]
    values = [0, 1, 2, 2, 3, 3, 3, 4, 5, 6, np.nan]
    chart = chart_of(branches, values, [0] * len(values))
    assert [words.text for words in chart.words] == ["d", "c", "3 others", "missing", "f", "g"]
    lengths = np.array([box.width for box in chart.boxes if box.fill == KEY.colours[0]])
    assert lengths / lengths[-1] == pytest.approx([3, 2, 3, 1, 1, 1])
