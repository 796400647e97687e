"""A small regression tree on binned columns, grown best split first from histograms.

As in Ke and others (2017), only the smaller child's histogram is counted; the other's is what the
parent has left. That is several times as quick as sorting, and a job grows hundreds of trees.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from causalviz.data.encoding import Flags, Floats

BINS = 251


@dataclass(frozen=True)
class Split:
    """Rows of `node` go left if their bin in `column` is at most `cut`."""

    gain: float
    node: int
    column: int
    cut: int


def grow(
    bins: np.ndarray, target: Floats, weights: Floats, leaves: int, fewest: int
) -> list[Split]:
    """Split by weighted least squares. `bins` is columns by rows, and a leaf has `fewest` rows.

    The root is node 0, and the children of split k are the nodes 2k + 1 and 2k + 2.
    """
    width, count = bins.shape
    if not bins.size:
        return []
    # A cell is one bin of one column. A column has no more than it needs: two, if it is yes or no.
    sizes = bins.max(axis=1).astype(np.intp) + 1
    starts, columns = np.cumsum(sizes) - sizes, np.repeat(np.arange(width), sizes)
    cells, even = np.add(bins.T, starts, order="C"), not np.ptp(weights)
    weights = weights / weights.mean()
    pull = weights * (target - weights @ target / count)
    # Less is rounding, by which two columns that make the same split would be told apart.
    noise = 1e-12 * (pull @ target + count * 1e-12)

    def tally(rows: np.ndarray) -> Floats:
        """Sum the count, the weight if uneven, and the target, up to each bin of each column."""
        own = cells[rows].ravel()
        summed = [None, *(v[rows].repeat(width) for v in ([pull] if even else [weights, pull]))]
        sums = np.array([np.bincount(own, values, len(columns)) for values in summed], float)
        sums[:, starts[1:]] -= np.add.reduceat(sums, starts, axis=1)[:, :-1]
        return sums.cumsum(axis=1)

    def best(node: int, below: Floats) -> Split:
        (rows, weight, total), (every, whole, overall) = (
            (own[0], own[-2], own[-1]) for own in (below, below[:, -1])
        )
        gains = (total - weight * (overall / (whole := max(whole, 1e-9)))) ** 2
        gains *= (rows >= fewest) & (rows <= every - fewest)
        gains /= np.maximum(weight * (whole - weight) / whole, 1e-9)
        column = int(columns[cell := int(np.argmax(gains >= gains.max() - noise))])
        # The cut goes halfway across any bins that these rows leave empty.
        empty = np.count_nonzero(rows[cell : starts[column] + sizes[column]] == rows[cell]) - 1
        return Split(gains[cell], node, column, int(cell - starts[column] + empty // 2))

    below, splits = tally(rows := np.arange(count)), list[Split]()
    waiting = {best(0, below): (rows, below)}
    while (split := max(waiting, key=lambda own: own.gain)).gain > noise:
        splits.append(split)
        if len(splits) == leaves - 1:
            break
        rows, below = waiting.pop(split)
        left = bins[split.column, rows] <= split.cut
        sides = [rows[left], rows[~left]]
        counted = tally(smaller := min(sides, key=len))
        for node, rows in enumerate(sides, 2 * len(splits) - 1):
            own = counted if rows is smaller else below - counted
            waiting[best(node, own)] = rows, own
    return splits


def passing(splits: list[Split], bins: np.ndarray) -> Flags:
    """Flag, as nodes by rows, the nodes that each row passes through."""
    passes = np.ones((2 * len(splits) + 1, bins.shape[1]), bool)
    for place, split in enumerate(splits):
        left = bins[split.column] <= split.cut
        passes[2 * place + 1 : 2 * place + 3] = passes[split.node] & [left, ~left]
    return passes


def leaves_of(splits: list[Split], bins: np.ndarray) -> np.ndarray:
    """Give each row's leaf: the last node that it passes through."""
    passes = passing(splits, bins)
    return np.max(passes * np.arange(len(passes), dtype=np.uint8)[:, None], axis=0)
