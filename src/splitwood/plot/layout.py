"""Which nodes a picture shows, and where across the page each one goes."""

import heapq
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from splitwood.tree.rules import summed_below
from splitwood.tree.tree import Tree

GAP = 12.0

# For each node that is shown, its children that are shown: none in a leaf or a folded node.
Outline = dict[int, Sequence[int]]


def top_of(tree: Tree, max_leaves: int, max_depth: int | None = None, opened: Iterable[int] = ()) -> Outline:
    """The top of a tree, parents first. Nodes in `opened` go first, then those of most `interest`."""
    wanted, ranks = set(opened), interest(tree)
    outline: Outline = {0: ()}
    waiting, n_ends = [(False, 0.0, 0)], 1
    while waiting:
        *_, node = heapq.heappop(waiting)
        children = tree.children(node)
        too_many = node > 0 and node not in wanted and n_ends + len(children) - 1 > max_leaves
        if not children or too_many or (max_depth is not None and tree.depth[node] >= max_depth):
            continue
        outline[node] = children
        n_ends += len(children) - 1
        for child in children:
            outline[child] = ()
            heapq.heappush(waiting, (child not in wanted, -ranks[child], child))
    return dict(sorted(outline.items()))


def interest(tree: Tree) -> list[float]:
    """The loss that a node and all below it remove: what a reader misses if it is folded."""
    return summed_below(tree, np.maximum(tree.nodes["gain"], 0))


def centres(outline: Outline, widths: Mapping[int, float]) -> dict[int, float]:
    """Each node's middle, with the root at 0.

    Sibling subtrees slide together until they are GAP apart at some depth, and a parent sits midway
    between its outer children. The report's script repeats this step when a reader folds a node.
    """
    offsets = {0: 0.0}
    profiles: dict[int, list[tuple[float, float]]] = {}  # a subtree's left and right edge at each depth
    for node in reversed(outline):
        joined: list[tuple[float, float]] = []
        for child in outline[node]:
            profile = profiles.pop(child)
            shift = max((a[1] + GAP - b[0] for a, b in zip(joined, profile, strict=False)), default=0.0)
            offsets[child] = shift
            for depth, (left, right) in enumerate(profile):
                if depth < len(joined):
                    joined[depth] = (joined[depth][0], right + shift)
                else:
                    joined.append((left + shift, right + shift))
        middle = offsets[outline[node][-1]] / 2 if joined else 0.0
        for child in outline[node]:
            offsets[child] -= middle
        half = widths[node] / 2
        profiles[node] = [(-half, half), *((left - middle, right - middle) for left, right in joined)]
    for node, children in outline.items():
        for child in children:
            offsets[child] += offsets[node]
    return offsets
