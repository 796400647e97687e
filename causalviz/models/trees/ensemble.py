"""One description of a tree ensemble, whichever library fitted it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any, Literal

import numpy as np
import pandas as pd

Link = Literal["identity", "share", "exp", "logistic", "softmax"]
LEAF = -1
UNSET = -1
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Nodes:
    """The nodes of all trees, end to end.

    A row goes left if its value in `column` is at most `threshold`. A split on categories has
    NaN for a threshold, and sends left the levels that `left_levels` pairs with it.
    """

    roots: np.ndarray
    column: np.ndarray
    """LEAF at a leaf."""
    left: np.ndarray
    right: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    left_levels: np.ndarray = field(default_factory=partial(np.empty, (0, 2), int))
    """Pairs of node and level."""

    def __post_init__(self) -> None:
        # One set of types means one compilation of the kernel.
        types = {"threshold": float, "missing_left": bool}
        for name, array in vars(self).items():
            object.__setattr__(self, name, np.ascontiguousarray(array, types.get(name, np.int32)))

    @cached_property
    def depth(self) -> int:
        """The most splits on any path."""
        depth, level = 0, self.roots
        while len(level := level[self.column[level] != LEAF]):
            depth, level = depth + 1, np.concatenate([self.left[level], self.right[level]])
        return depth


@dataclass(frozen=True)
class Score:
    """An intercept plus one leaf from each of some trees."""

    roots: np.ndarray
    values: np.ndarray
    """The value of each node that is a leaf."""
    intercept: float = 0.0


@dataclass(frozen=True)
class Ensemble:
    """Trees, and how their leaves become predictions."""

    nodes: Nodes
    scores: Sequence[Score]
    """One for each class or output."""
    link: Link
    encode: Callable[[Any], np.ndarray]
    """Turns the estimator's input into the numbers that its splits compare."""
    tolerance: float = 1e-9
    """How far rounding may take the library's own predictions, relative to their size."""
    column_order: np.ndarray | None = None
    """The estimator's input behind each encoded column, if `encode` reorders them."""


def boosted_scores(
    nodes: Nodes, values: np.ndarray, intercepts: np.ndarray, owner: np.ndarray | None = None
) -> list[Score]:
    """Deal the trees out among the scores: to their `owner`, or else in turn."""
    if owner is None:
        owner = np.arange(len(nodes.roots)) % len(intercepts)
    values = np.ascontiguousarray(values, float)
    return [Score(nodes.roots[owner == k], values, float(b)) for k, b in enumerate(intercepts)]


def apply_link(link: Link, scores: Iterator[np.ndarray], n_outputs: int) -> np.ndarray:
    """Turn the first scores into predictions, overwriting them. Only softmax needs the rest."""
    wanted = next(scores)[None] if n_outputs == 1 else np.stack(list(islice(scores, n_outputs)))
    # An overflow gives infinite odds against, and so the right probability: zero.
    with np.errstate(over="ignore"):
        if link == "share":
            # A forest's vote of exactly 0 or 1 must not come out a rounding error away from it.
            wanted[wanted < _ROUNDING] = 0
            wanted[wanted > 1 - _ROUNDING] = 1
        elif link == "exp":
            np.exp(wanted, out=wanted)
        elif link == "logistic":
            np.exp(np.negative(wanted, out=wanted), out=wanted)
            np.reciprocal(np.add(wanted, 1, out=wanted), out=wanted)
        elif link == "softmax":
            top = wanted.max(axis=0)
            total = np.exp(np.subtract(wanted, top, out=wanted), out=wanted).sum(axis=0)
            for other in scores:
                total += np.exp(np.subtract(other, top, out=other), out=other)
            wanted /= total
    return wanted


def first_indices(sizes: Sequence[int] | np.ndarray) -> np.ndarray:
    """Find where each part starts when parts of these sizes are laid end to end."""
    return np.cumsum(sizes) - sizes


def as_matrix(data: Any, dtype: type) -> np.ndarray:
    """Turn a frame, an array or a sparse matrix into floats, with NaN for what is missing."""
    if hasattr(data, "toarray"):
        data = data.toarray()
    if hasattr(data, "iloc"):
        return data.to_numpy(dtype=dtype, na_value=np.nan)
    return np.asarray(data, dtype=dtype)


def recode(data: Any, levels: Mapping[int, Sequence[Any]]) -> Any:
    """Replace the categorical columns at these positions by their codes in training order."""
    if levels:
        data = data.copy(deep=False)
    for position, known in levels.items():
        codes = data.iloc[:, position].cat.set_categories(known).cat.codes.to_numpy()
        data.isetitem(position, np.where(codes < 0, np.nan, codes))
    return data


def categorical_positions(data: Any) -> list[int]:
    """List the positions of a frame's categorical columns; an array has none."""
    if not hasattr(data, "iloc"):
        return []
    return [
        position
        for position, dtype in enumerate(data.dtypes)
        if isinstance(dtype, pd.CategoricalDtype)
    ]
