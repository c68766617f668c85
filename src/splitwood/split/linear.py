"""Proposing a linear question for each node."""

import numpy as np

from splitwood.compiled import allocating_kernel
from splitwood.split.direction import fit_direction, select_columns
from splitwood.split.proposals import Proposals, noise_bar, permitted_columns, round_to
from splitwood.split.sample import Rows, take_sample
from splitwood.table.cells import Cells


@allocating_kernel
def propose_linear(
    nodes: np.ndarray, batch: Rows, cells: Cells, proposals: Proposals, agenda: np.ndarray
) -> None:
    """The leading term has the factor 1, and the others three digits, in the columns' own units."""
    most = len(proposals.terms) // len(nodes)
    for at in agenda:
        if not nodes[at]["is_open"]:
            continue
        columns = permitted_columns(proposals, at)
        sample = take_sample(batch, cells, nodes[at], columns)
        features = sample.values.reshape(len(columns), 1, len(sample.weights))
        chosen = select_columns(features, sample, most, noise_bar(len(columns)))
        if len(chosen) < proposals.fewest_terms:
            continue
        coefficients, question = fit_direction(features, chosen, sample), proposals.questions[at]
        lead = coefficients[0] / sample.scales[chosen[0]]
        question["start"] = question["stop"] = at * most
        for index in range(len(chosen)):
            factor = coefficients[index] / sample.scales[chosen[index]] / lead if index else 1.0
            if 0 < abs(factor) < np.inf:
                term = proposals.terms[question["stop"]]
                term["column"], term["factor"] = columns[chosen[index]], round_to(factor, abs(factor) / 100)
                question["threshold"] += term["factor"] * sample.means[chosen[index]]
                question["stop"] += 1
