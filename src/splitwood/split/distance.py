"""Proposing a distance question for each node.

A squared distance is linear in each column and its square, so the centre comes from a linear fit on those.
"""

import numpy as np

from splitwood.compiled import allocating_kernel, subroutine
from splitwood.split.direction import fit_direction, select_columns
from splitwood.split.proposals import Proposals, noise_bar, permitted_columns, round_to
from splitwood.split.sample import Rows, Sample, take_sample, weighted_dot
from splitwood.table.cells import Cells

_FARTHEST_CENTRE = 4.0  # standard deviations; past it the boundary is as good as straight
_ROUND_ENOUGH = 0.1  # a factor this close to 1 is 1, which keeps a circle a circle


@allocating_kernel
def propose_distance(
    nodes: np.ndarray, batch: Rows, cells: Cells, proposals: Proposals, agenda: np.ndarray
) -> None:
    """Distances are in the units of the leading column, and each other column has a factor of two digits."""
    most = len(proposals.terms) // len(nodes)
    for at in agenda:
        if not nodes[at]["is_open"]:
            continue
        columns = permitted_columns(proposals, at)
        sample = take_sample(batch, cells, nodes[at], columns)
        features, skews = _with_squares(sample)
        chosen = select_columns(features, sample, most, 2 + noise_bar(len(columns)))
        coefficients, question = fit_direction(features, chosen, sample), proposals.questions[at]
        curvature, lead = 0.0, 0.0
        for index in range(len(chosen)):
            curvature += coefficients[2 * index + 1]
        question["start"] = question["stop"] = at * most
        for index in range(len(chosen)):
            column = chosen[index]
            square = coefficients[2 * index + 1] * (1.0 if curvature >= 0 else -1.0)
            slope = coefficients[2 * index] * (1.0 if curvature >= 0 else -1.0) - square * skews[column]
            square = max(square, abs(slope) / (2 * _FARTHEST_CENTRE), 1e-12)
            factor = np.sqrt(square) / sample.scales[column]
            lead = lead if index else factor
            term, centre = proposals.terms[question["stop"]], -slope / (2 * square) * sample.scales[column]
            term["column"] = columns[column]
            term["centre"] = round_to(sample.means[column] + centre, sample.scales[column] / 30)
            term["factor"] = (
                1.0 if abs(factor / lead - 1) < _ROUND_ENOUGH else round_to(factor / lead, factor / lead / 10)
            )
            question["stop"] += 0 < term["factor"] < np.inf


@subroutine
def _with_squares(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each column beside its square, less the square's mean and `skew` times the column."""
    n_columns, size = sample.values.shape
    features, skews, ones = np.empty((n_columns, 2, size)), np.empty(n_columns), np.ones(size)
    for column in range(n_columns):
        values, squares = sample.values[column], features[column, 1]
        for at in range(size):
            features[column, 0, at], squares[at] = values[at], values[at] * values[at]
        spread = weighted_dot(squares, ones, sample.weights)
        skews[column] = weighted_dot(squares, values, sample.weights) / spread if spread else 0.0
        for at in range(size):
            squares[at] -= spread / size + skews[column] * values[at]
    return features, skews
