"""Read an XGBoost model through treelite, which knows its formats and objectives."""

import json
from functools import partial
from typing import Any

import numpy as np

from causalviz.models.shortcuts import Unsupported, users_code
from causalviz.models.trees.ensemble import (
    LEAF,
    Ensemble,
    Link,
    Nodes,
    Score,
    as_matrix,
    boosted_scores,
    categorical_positions,
    first_indices,
    recode,
)

_LINKS: dict[str, Link] = {
    "identity": "identity",
    "exponential": "exp",
    "sigmoid": "logistic",
    "softmax": "softmax",
}
_LEAF_NODE, _CATEGORICAL_NODE = 0, 2
# XGBoost adds up its leaves in float32.
_TOLERANCE = 2e-5


def read_xgboost(model: Any) -> Ensemble:
    """Read a Booster or a scikit-learn wrapper."""
    booster, missing = model, np.nan
    if hasattr(model, "get_booster"):
        booster, missing = model.get_booster(), model.missing
    levels = stored_levels(booster)  # A slice forgets them.
    # A wrapper predicts up to its best iteration; a Booster uses every tree.
    if booster is not model and hasattr(model, "best_iteration"):
        booster = booster[: model.best_iteration + 1]
    with users_code():  # treelite refuses linear boosters and some objectives, and may not load.
        imported = _import(booster, bool(levels))
    header = imported.get_header_accessor().get_field
    if (link := _LINKS.get(header("postprocessor"))) is None:
        raise Unsupported(f"the link {header('postprocessor')}")
    trees = [imported.get_tree_accessor(i) for i in range(imported.num_tree)]
    intercepts = header("base_scores")
    nodes = _nodes(trees)
    if np.prod(header("leaf_vector_shape")) == 1:
        owner = header("class_id") + header("target_id")
        scores = boosted_scores(nodes, _joined(trees, "leaf_value"), intercepts, owner)
    else:
        vectors = np.concatenate([_leaf_vectors(tree, len(intercepts)) for tree in trees])
        scores = [Score(nodes.roots, vectors[:, k], float(b)) for k, b in enumerate(intercepts)]
    return Ensemble(nodes, scores, link, partial(_encode, levels, missing), _TOLERANCE)


def stored_levels(booster: Any) -> dict[int, list[Any]]:
    """Give the levels of each categorical column, by position. Before 3.1 none were kept."""
    if "c" not in (booster.feature_types or ()) or not hasattr(booster, "get_categories"):
        return {}
    if booster.get_categories().empty():
        return {}
    stored = booster.get_categories(export_to_arrow=True).to_arrow()
    return {i: known.to_pylist() for i, (_, known) in enumerate(stored) if known is not None}


def _import(booster: Any, has_levels: bool) -> Any:
    from treelite import frontend

    if not has_levels:
        return frontend.from_xgboost(booster)
    # treelite refuses a model that holds its levels, so it gets the model without them.
    head, key, tail = booster.save_raw("json").decode().partition('"cats":')
    _, end = json.JSONDecoder().raw_decode(tail)
    empty = '{"enc":[],"feature_segments":[],"sorted_idx":[]}'
    return frontend.from_xgboost_json(head + key + empty + tail[end:])


def _joined(trees: list[Any], name: str) -> np.ndarray:
    # Joining also copies: treelite's arrays do not own their memory.
    return np.concatenate([tree.get_field(name) for tree in trees])


def _leaf_vectors(tree: Any, size: int) -> np.ndarray:
    begin = tree.get_field("leaf_vector_begin").astype(int)
    return tree.get_field("leaf_vector").take(begin[:, None] + np.arange(size), mode="clip")


def _nodes(trees: list[Any]) -> Nodes:
    kinds = [tree.get_field("node_type") for tree in trees]
    sizes = [len(kind) for kind in kinds]
    kind, roots = np.concatenate(kinds), first_indices(sizes)
    left, right = (_joined(trees, side) + np.repeat(roots, sizes) for side in ("cleft", "cright"))
    on_levels = kind == _CATEGORICAL_NODE
    left_levels = np.empty((0, 2), int)
    if on_levels.any():
        counts = _joined(trees, "category_list_end") - _joined(trees, "category_list_begin")
        node = np.repeat(np.arange(len(kind)), counts.astype(int))
        left_levels = np.column_stack([node, _joined(trees, "category_list")])
    # XGBoost sends left what is below the threshold, and sends the listed levels right.
    at_most = np.nextafter(_joined(trees, "threshold"), np.float32(-np.inf))
    return Nodes(
        roots=roots,
        column=np.where(kind == _LEAF_NODE, LEAF, _joined(trees, "split_index")),
        left=np.where(on_levels, right, left),
        right=np.where(on_levels, left, right),
        threshold=np.where(on_levels, np.nan, at_most),
        missing_left=_joined(trees, "default_left").astype(bool) ^ on_levels,
        left_levels=left_levels,
    )


def _encode(levels: dict[int, list[Any]], missing: float | None, data: Any) -> np.ndarray:
    if hasattr(data, "tocoo"):
        # What a sparse matrix does not store is missing to XGBoost, and not zero.
        stored = data.tocoo()
        data = np.full(stored.shape, np.nan)
        data[stored.row, stored.col] = stored.data
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    known = {}
    for position in categorical_positions(data):
        column = data.iloc[:, position]
        known[position] = levels.get(position, column.cat.categories)
        if not column.cat.categories.isin(known[position]).all():
            raise Unsupported(f"a level of {column.name!r} that the model does not list")
    matrix = as_matrix(recode(data, known), np.float32)
    return np.where(matrix == np.float32(missing), np.float32(np.nan), matrix)
