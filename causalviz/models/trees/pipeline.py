"""Follow each input column through a pipeline's steps, to the columns that its trees see.

A feature can be set after the steps only if no step mixes it with another column. That is read
from what the steps are, and never guessed from what they return: an imputer that looks at
neighbours, say, mixes columns on only a few rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from causalviz.models.shortcuts import Unsupported
from causalviz.models.trees.reading import kind_of

Sources = list[frozenset[int]]
"""For each column, the positions of the inputs that it is made from."""

_ONE_FOR_ONE = {
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "OrdinalEncoder",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
}


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """Split a model into the steps that prepare its input and its final estimator."""
    kind = kind_of(model)
    if kind == "sklearn.Pipeline":
        later, final = split_pipeline(model.steps[-1][1])
        return [step for _, step in model.steps[:-1] if not _is_skipped(step)] + later, final
    if kind.startswith("sklearn.") and kind.endswith("SearchCV"):
        return split_pipeline(getattr(model, "best_estimator_", None))
    if kind == "sklearn.FrozenEstimator":
        return split_pipeline(model.estimator)
    return [], model


def trace(steps: Sequence[Any], n_inputs: int) -> Sources:
    """Find the inputs behind each column that the steps give."""
    sources = _chain(steps, [frozenset({position}) for position in range(n_inputs)])
    if sources is None:
        raise Unsupported("a step that is not known to work column by column")
    return sources


def made_from(features: Sequence[set[int]], sources: Sources) -> list[list[int]]:
    """Find the columns that change with each set of inputs; they must depend on no other."""
    fed = defaultdict(set)
    for column, source in enumerate(sources):
        for position in source:
            fed[position].add(column)
    found = [sorted(set().union(*(fed[position] for position in own))) for own in features]
    for own, columns in zip(features, found, strict=True):
        if not all(sources[column] <= own for column in columns):
            raise Unsupported("a step that may mix the feature with other columns")
    return found


def _is_skipped(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def _chain(steps: Sequence[Any], sources: Sources) -> Sources | None:
    for step in steps:
        if (after := _through(step, sources)) is None:
            return None
        sources = after
    return sources


def _through(step: Any, sources: Sources) -> Sources | None:
    """Follow columns through one step; None if it is not known how."""
    if _is_skipped(step):
        return sources
    library, _, name = kind_of(step).partition(".")
    if library != "sklearn":
        return None
    if name == "Pipeline":
        return _chain([inner for _, inner in step.steps], sources)
    if name == "ColumnTransformer":
        return _through_column_transformer(step, sources)
    if name == "FeatureUnion":
        parts = [_through(part, sources) for _, part in step.transformer_list if part != "drop"]
        return None if None in parts else [source for part in parts for source in part or []]
    origins = _origins(name, step, np.arange(len(sources)))
    return None if origins is None else [sources[origin] for origin in origins]


def _through_column_transformer(step: Any, sources: Sources) -> Sources:
    after: Sources = []
    for name, part, _ in step.transformers_:
        place = step.output_indices_[name]
        if width := place.stop - place.start:
            given = [sources[i] for i in step._transformer_to_input_indices[name]]
            # An unknown part may mix all that it is given, which is harmless if that is one input.
            after += _through(part, given) or [frozenset().union(*given)] * width
    return after


def _origins(name: str, step: Any, columns: np.ndarray) -> np.ndarray | None:
    """Give the column behind each output of one of scikit-learn's own transformers."""
    if name in _ONE_FOR_ONE:
        return columns
    if hasattr(step, "get_support"):
        return columns[step.get_support()]
    match name:
        case "FunctionTransformer":
            is_elementwise = isinstance(step.func, np.ufunc) and step.func.signature is None
            return columns if step.func is None or is_elementwise else None
        case "OneHotEncoder":
            return np.repeat(columns, step._n_features_outs)
        case "KBinsDiscretizer":
            return columns if step.encode == "ordinal" else np.repeat(columns, step.n_bins_)
        case "SplineTransformer" | "TargetEncoder":
            return np.repeat(columns, len(step.get_feature_names_out()) // len(columns))
        case "MissingIndicator":
            return step.features_
        case "SimpleImputer":
            # It drops a column that was all missing in training, whose statistic is NaN.
            kept = columns[step.keep_empty_features | (step.statistics_ == step.statistics_)]
            return np.append(kept, step.indicator_.features_) if step.add_indicator else kept
    return None
