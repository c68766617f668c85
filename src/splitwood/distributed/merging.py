"""How the sums of several partitions add up."""

import numpy as np

from splitwood.criteria.vector import poisson_excess
from splitwood.distributed.sums import Summing, Sums


def merge_answers(summing: Summing, answers: list[list[Sums]]) -> list[Sums]:
    return [_merge(summing, parts) for parts in zip(*answers, strict=True)]


def _merge(summing: Summing, parts: tuple[Sums, ...]) -> Sums:
    weights, n_rows, squares, losses, values, pure = (
        np.array([part[field] for part in parts]) for field in range(6)
    )
    tallied, tallies = parts[0].tallied, parts[0].tallies + parts[1].tallies
    for part in parts[2:]:
        tallies += part.tallies
    counts, loss = (weights.sum(axis=0), n_rows.sum(axis=0), squares.sum(axis=0)), losses.sum(axis=0)
    if summing.n_classes is not None:
        return Sums(*counts, loss, values.sum(axis=0), np.asarray(pure.all(axis=0)), tallied, tallies)

    # Each part measured its targets from its own mean, so that a large offset cannot cancel the variance.
    means, masses = values[..., 0], weights[..., None]
    anchor = means[weights.argmax(axis=0), np.arange(len(loss))]
    mean = anchor + (masses * (means - anchor)).sum(axis=0) / np.where(counts[0] > 0, counts[0], 1.0)[:, None]
    distances = np.where(masses > 0, means - mean, 0.0)
    between = masses * distances**2
    if summing.loss == "poisson":
        apart = distances != 0
        pairs = zip((masses * means)[apart], (masses * distances)[apart], strict=True)
        between[apart] = [poisson_excess(total, distance) for total, distance in pairs]
    for part, distance in zip(parts, distances, strict=True):
        summing.move(part.tallies, distance[tallied], tallies)
    alike = (pure & ~distances.any(axis=2)).all(axis=0)
    return Sums(*counts, loss + between.sum(axis=0).mean(axis=1), mean[..., None], alike, tallied, tallies)
