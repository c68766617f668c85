"""A sample of a node's rows on a common scale, from which linear and distance questions are proposed."""

from typing import NamedTuple

import numpy as np

from splitwood.compiled import inline, signed, subroutine, summing, unsigned
from splitwood.criteria.protocol import mass
from splitwood.table.cells import Cells, cell, expect_cell

MOST_SAMPLED = 2048
_FARTHEST = 6.0  # standard deviations; an outlier must not steer the whole question
_POWER_STEPS = 8
_TILE = 16  # rows that are read together, while the next are on their way from memory


class Rows(NamedTuple):
    """A batch's entries, with what a proposal may read."""

    rows: np.ndarray
    masses: np.ndarray | None
    targets: np.ndarray  # (rows of the table, outputs), as float64
    class_starts: np.ndarray  # each output's first class among all, and their number; empty in regression


class Sample(NamedTuple):
    values: np.ndarray  # (columns, rows): standard scores, 0 where a cell is missing
    means: np.ndarray
    scales: np.ndarray  # 0 for a column that does not vary here
    weights: np.ndarray  # their mean is 1
    response: np.ndarray  # one number for each row, with a weighted mean of 0


@summing
def weighted_dot(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for at in range(len(weights)):
        total += first[at] * second[at] * weights[at]
    return total


@subroutine
def take_sample(batch: Rows, cells: Cells, node: np.void, columns: np.ndarray) -> Sample:
    n_entries = node["stop"] - node["start"]
    size = min(n_entries, MOST_SAMPLED)
    rows, weights, values = np.empty(size, np.int64), np.empty(size), np.empty((len(columns), size))
    total = 0.0
    for at in range(size):
        # One entry from each of equal stretches, at a place that no period in the rows can follow.
        first, stop = at * n_entries // size, (at + 1) * n_entries // size
        entry = node["start"] + first + signed(at * at * 0.6180339887 % 1 * (stop - first))
        rows[at], weights[at] = batch.rows[entry], mass(batch.masses, entry)[0]
        total += weights[at]
    for at in range(size):
        weights[at] *= size / total
    for first in range(0, size, _TILE):
        for index in range(len(columns)):
            for at in range(unsigned(first), unsigned(min(first + _TILE, size))):
                expect_cell(cells, rows[min(at + unsigned(_TILE), unsigned(size - 1))], columns[index])
                values[index, at] = cell(cells, rows[at], columns[index])
    means, scales = np.zeros(len(columns)), np.zeros(len(columns))
    for index in range(len(columns)):
        means[index], scales[index] = _standardise(values[index], weights)
    return Sample(values, means, scales, weights, _response(batch, rows, values, weights))


@summing
def _standardise(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    origin = 0.0
    for value in values:
        if np.isfinite(value):
            origin = value
            break
    present, total, squares = 0.0, 0.0, 0.0
    for at in range(len(values)):
        weight, distance = (weights[at], values[at] - origin) if abs(values[at]) < np.inf else (0.0, 0.0)
        present += weight
        total += weight * distance
        squares += weight * distance * distance
    variance = squares / present - (total / present) ** 2
    scale, mean = np.sqrt(variance) if 0 < variance < np.inf else 0.0, origin + total / present
    inverse = 1 / scale if scale else 0.0
    for at in range(len(values)):
        score = (values[at] - mean) * inverse
        values[at] = 0.0 if np.isnan(score) else min(max(score, -_FARTHEST), _FARTHEST)
    return mean, scale


@inline
def _term(batch: Rows, row: int, output: int) -> tuple[int, float]:
    """Where an output lands among all classes or outputs, and how much."""
    if len(batch.class_starts):
        return batch.class_starts[output] + signed(batch.targets[row, output]), 1.0
    return output, batch.targets[row, output]


@subroutine
def _response(batch: Rows, rows: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mix of classes or outputs that the columns tell most about."""
    n_outputs = batch.targets.shape[1]
    width = batch.class_starts[n_outputs] if len(batch.class_starts) else n_outputs
    scores = np.empty(width)
    for slot in range(width):
        scores[slot] = np.sin(slot + 1)  # any start that is not orthogonal to the answer
    if n_outputs > 1 or width > 2:
        crossed = np.zeros((len(values), width))
        for output in range(n_outputs):
            for at in range(len(rows)):
                slot, amount = _term(batch, rows[at], output)
                for index in range(len(values)):
                    crossed[index, slot] += weights[at] * amount * values[index, at]
        for _ in range(_POWER_STEPS):
            following, largest = np.zeros(width), 1e-300
            for index in range(len(values)):
                along = 0.0
                for slot in range(width):
                    along += crossed[index, slot] * scores[slot]
                for slot in range(width):
                    following[slot] += along * crossed[index, slot]
            for slot in range(width):
                largest = max(largest, abs(following[slot]))
            for slot in range(width):
                scores[slot] = following[slot] / largest
    response, mean = np.zeros(len(rows)), 0.0
    for at in range(len(rows)):
        for output in range(n_outputs):
            slot, amount = _term(batch, rows[at], output)
            response[at] += scores[slot] * (
                amount - (0.0 if len(batch.class_starts) else batch.targets[rows[0], output])
            )
        mean += weights[at] * response[at] / len(rows)
    for at in range(len(rows)):
        response[at] -= mean
    return response
