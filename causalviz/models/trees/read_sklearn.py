"""Read scikit-learn's trees, forests and boosters from the arrays that they hold."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from causalviz.models.shortcuts import Unsupported
from causalviz.models.trees.ensemble import (
    LEAF,
    Ensemble,
    Link,
    Nodes,
    Score,
    as_matrix,
    boosted_scores,
    first_indices,
)

# The link of each loss, and the factor on the score inside it.
_LINKS: dict[str, tuple[Link, float]] = {
    "IdentityLink": ("identity", 1),
    "LogLink": ("exp", 1),
    "LogitLink": ("logistic", 1),
    "HalfLogitLink": ("logistic", 2),
    "MultinomialLogit": ("softmax", 1),
}
_as_float32 = partial(as_matrix, dtype=np.float32)


def read_forest(model: Any) -> Ensemble:
    """Read a forest, or a single tree as a forest of one."""
    trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
    link: Link = "share" if hasattr(model, "classes_") else "identity"
    if link == "share" and model.n_outputs_ > 1:
        raise Unsupported("a classifier with several outputs")
    values = np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in trees])
    values /= len(trees)
    nodes = _join(trees)
    return Ensemble(nodes, [Score(nodes.roots, own) for own in values.T], link, _as_float32)


def read_gradient_boosting(model: Any) -> Ensemble:
    """Read GradientBoostingRegressor or GradientBoostingClassifier."""
    if model.init not in (None, "zero"):
        raise Unsupported("boosting that starts from another model")
    link, factor = _LINKS[type(model._loss.link).__name__]
    trees = [tree.tree_ for tree in model.estimators_.ravel()]
    values = np.concatenate([tree.value[:, 0, 0] for tree in trees])
    intercepts = model._raw_predict_init(np.zeros((1, model.n_features_in_)))[0]
    nodes = _join(trees)
    scores = boosted_scores(nodes, values * (model.learning_rate * factor), intercepts * factor)
    return Ensemble(nodes, scores, link, _as_float32)


def _join(trees: Sequence[Any]) -> Nodes:
    sizes = [tree.node_count for tree in trees]
    roots = first_indices(sizes)
    shift = np.repeat(roots, sizes)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    return Nodes(
        roots=roots,
        column=np.maximum(joined("feature"), LEAF),
        left=joined("children_left") + shift,
        right=joined("children_right") + shift,
        threshold=joined("threshold"),
        missing_left=joined("missing_go_to_left"),
    )


def read_histogram_boosting(model: Any) -> Ensemble:
    """Read HistGradientBoostingRegressor or HistGradientBoostingClassifier.

    Its columns are those of its own preprocessor, which puts the coded categories first.
    """
    trees = [tree for iteration in model._predictors for tree in iteration]
    sizes = [len(tree.nodes) for tree in trees]
    roots = first_indices(sizes)
    shift = np.repeat(roots, sizes)
    # Joined as bytes, because numpy compares the fields of each record array that it joins.
    table = np.frombuffer(b"".join(tree.nodes.tobytes() for tree in trees), trees[0].nodes.dtype)
    on_levels = np.flatnonzero(table["is_categorical"] > table["is_leaf"])
    bitsets = [tree.raw_left_cat_bitsets for tree in trees]
    first_bitset = np.repeat(first_indices([len(bits) for bits in bitsets]), sizes)
    words = np.concatenate(bitsets)[(first_bitset + table["bitset_idx"])[on_levels]]
    split, level = np.nonzero(np.unpackbits(words.view(np.uint8), axis=1, bitorder="little"))
    nodes = Nodes(
        roots=roots,
        column=np.where(table["is_leaf"], LEAF, table["feature_idx"]),
        left=table["left"] + shift,
        right=table["right"] + shift,
        threshold=np.where(table["is_categorical"], np.nan, table["num_threshold"]),
        missing_left=table["missing_go_to_left"],
        left_levels=np.column_stack([on_levels[split], level]),
    )
    link, _ = _LINKS[type(model._loss.link).__name__]
    scores = boosted_scores(nodes, table["value"], model._baseline_prediction.ravel())
    order = None
    if model.is_categorical_ is not None:
        order = np.argsort(~model.is_categorical_, kind="stable")
    return Ensemble(nodes, scores, link, partial(_encode_histogram, model), column_order=order)


def _encode_histogram(model: Any, data: Any) -> np.ndarray:
    if model._preprocessor is not None:
        data = model._preprocessor.transform(data)
    return as_matrix(data, np.float64)
