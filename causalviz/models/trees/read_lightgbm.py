"""Read a LightGBM model from the text in which it saves itself."""

import re
from functools import partial
from typing import Any

import numpy as np

from causalviz.models.shortcuts import Unsupported
from causalviz.models.trees.ensemble import (
    LEAF,
    Ensemble,
    Link,
    Nodes,
    as_matrix,
    boosted_scores,
    categorical_positions,
    first_indices,
    recode,
)

_LINKS: dict[str, Link] = {
    "binary": "logistic",
    "cross_entropy": "logistic",
    "multiclassova": "logistic",
    "multiclass": "softmax",
    "gamma": "exp",
    "poisson": "exp",
    "tweedie": "exp",
}
# A split's decision_type holds two flags, and above them what it counts as missing.
_ON_LEVELS, _DEFAULT_LEFT = 1, 2
_NOTHING_IS_MISSING, _ZERO_IS_MISSING = 0, 1
_ZERO = float(np.float32(1e-35))


def read_lightgbm(model: Any) -> Ensemble:
    """Read a Booster or a scikit-learn wrapper, up to its best iteration, as it predicts."""
    booster = getattr(model, "booster_", model)
    text = booster.model_to_string().partition("\nend of trees")[0]
    objective = " ".join(_lines(text, "objective")).split() or ["custom"]
    if "\nis_linear=1" in text:
        raise Unsupported("linear trees")
    if "sqrt" in objective or "cross_entropy_lambda" in objective:
        raise Unsupported(f"the objective {' '.join(objective)}")
    link = _LINKS.get(objective[0], "identity")
    n_scores = int(_lines(text, "num_tree_per_iteration")[0])
    n_leaves = _numbers(text, "num_leaves")
    factor = float(dict(word.split(":") for word in objective[1:]).get("sigmoid", 1))
    if "\naverage_output\n" in text:
        factor /= len(n_leaves) / n_scores

    decision = _numbers(text, "decision_type")
    nodes = _nodes(text, n_leaves, decision)
    zero_is_missing = (decision >> 2 == _ZERO_IS_MISSING) & (decision & _ON_LEVELS == 0)
    zero_columns = np.unique(nodes.column[: len(decision)][zero_is_missing])
    values = np.append(np.zeros(len(decision)), _numbers(text, "leaf_value", float) * factor)
    scores = boosted_scores(nodes, values, np.zeros(n_scores))
    return Ensemble(nodes, scores, link, partial(_encode, booster.pandas_categorical, zero_columns))


def _lines(text: str, key: str) -> list[str]:
    return re.findall(f"\n{key}=(.*)", text)


def _numbers(text: str, key: str, dtype: type = int) -> np.ndarray:
    return np.fromstring(" ".join(_lines(text, key)).strip(), dtype=dtype, sep=" ")


def _nodes(text: str, n_leaves: np.ndarray, decision: np.ndarray) -> Nodes:
    """Lay out the splits of all trees, then the leaves of all trees."""
    n_splits = n_leaves - 1
    first_split, first_leaf = first_indices(n_splits), first_indices(n_leaves) + len(decision)
    tree = np.repeat(np.arange(len(n_leaves)), n_splits)

    def child(key: str) -> np.ndarray:
        index = _numbers(text, key)
        return np.where(index >= 0, first_split[tree] + index, first_leaf[tree] + ~index)

    def with_leaves(splits: np.ndarray) -> np.ndarray:
        return np.concatenate([splits, np.full(n_leaves.sum(), LEAF)])

    threshold = _numbers(text, "threshold", float)
    on_levels = decision & _ON_LEVELS > 0
    # A split that was trained without missing values reads NaN as zero.
    missing_left = np.where(
        decision >> 2 == _NOTHING_IS_MISSING, threshold >= 0, decision & _DEFAULT_LEFT > 0
    )
    return Nodes(
        roots=np.where(n_splits > 0, first_split, first_leaf),
        column=with_leaves(_numbers(text, "split_feature")),
        left=with_leaves(child("left_child")),
        right=with_leaves(child("right_child")),
        threshold=with_leaves(np.where(on_levels, np.nan, threshold)),
        missing_left=with_leaves(missing_left & ~on_levels),
        left_levels=_left_levels(text, np.flatnonzero(on_levels)),
    )


def _left_levels(text: str, splits: np.ndarray) -> np.ndarray:
    """Unpack the bitsets of the splits on categories, which are stored in the splits' order."""
    steps = np.diff(_numbers(text, "cat_boundaries"))
    # Each tree's boundaries rise from zero, so a fall is the start of the next tree.
    first_bit = 32 * first_indices(steps[steps > 0])
    words = _numbers(text, "cat_threshold").astype("<u4")
    # Integer levels can be huge, and their bitsets nearly empty.
    used = np.flatnonzero(words)
    bit = np.flatnonzero(np.unpackbits(words[used].view(np.uint8), bitorder="little"))
    bit = 32 * used[bit // 32] + bit % 32
    split = np.searchsorted(first_bit, bit, side="right") - 1
    return np.column_stack([splits[split], bit - first_bit[split]])


def _encode(levels: list[list[Any]] | None, zero_columns: np.ndarray, data: Any) -> np.ndarray:
    positions = categorical_positions(data)
    if positions and levels is None:
        raise Unsupported("categorical columns, in a model that was fitted on an array")
    known = dict(zip(positions, levels or [], strict=hasattr(data, "iloc")))
    matrix = as_matrix(recode(data, known), np.float64)
    if len(zero_columns):
        matrix = matrix.copy()
        columns = matrix[:, zero_columns]
        matrix[:, zero_columns] = np.where(np.abs(columns) <= _ZERO, np.nan, columns)
    return matrix
