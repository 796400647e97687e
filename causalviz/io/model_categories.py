"""Give columns read from a file the categories on which a saved booster was fitted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from causalviz.data.table import library_of
from causalviz.errors import CausalvizError, list_names
from causalviz.models.inputs import input_names
from causalviz.models.trees.read_xgboost import stored_levels


def with_model_categories(
    model: Any, frame: pd.DataFrame, inputs: Sequence[str] | None = None
) -> pd.DataFrame:
    """Cast what LightGBM or XGBoost was fitted on as categories, which a CSV file cannot mark."""
    names = input_names(model, frame.columns) or inputs or ()
    if not names or not set(names) <= set(frame.columns):
        return frame  # The predictor names what is missing.
    if library_of(model) == "lightgbm":
        levels = _lightgbm_levels(getattr(model, "booster_", model), frame[list(names)])
    elif library_of(model) == "xgboost":
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        levels = _xgboost_levels(booster, frame[list(names)])
    else:
        return frame
    return frame.assign(**{name: _cast(frame[name], known) for name, known in levels.items()})


def _lightgbm_levels(booster: Any, inputs: pd.DataFrame) -> dict[str, list[Any]]:
    # The file lists the levels of each categorical column in order, but not whose they are.
    if not (lists := booster.pandas_categorical):
        return {}
    marked = booster.params.get("categorical_feature") or booster.params.get("categorical_column")
    names = [
        name
        for place, (name, column) in enumerate(inputs.items())
        if place in (marked or ()) or not pd.api.types.is_numeric_dtype(column)
    ]
    if len(names) != len(lists):
        raise CausalvizError(
            f"the model was fitted on {len(lists)} categorical columns, but {len(names)} here look "
            f"like one: {list_names(names)}. Pass a function that casts them, as module:name."
        )
    return dict(zip(names, lists, strict=True))


def _xgboost_levels(booster: Any, inputs: pd.DataFrame) -> dict[str, list[Any]]:
    levels = {inputs.columns[at]: known for at, known in stored_levels(booster).items()}
    for (name, column), kind in zip(inputs.items(), booster.feature_types or (), strict=False):
        if kind != "c" or name in levels or isinstance(column.dtype, pd.CategoricalDtype):
            continue
        # The trees hold only codes, and a guess at their levels could reverse a curve.
        if set(column.dropna()) != set(range(column.nunique())):
            raise CausalvizError(
                f"the model takes {name} as a category, but its file does not list the levels. "
                f"Pass a Parquet file in which {name} is a categorical with the levels in their "
                "training order, or a function that casts it, as module:name."
            )
    return levels


def _cast(column: pd.Series, levels: list[Any]) -> pd.Series:
    # Levels such as "1" come back from a CSV file as numbers.
    known = {str(level): level for level in levels} | {level: level for level in levels}
    found = {value: known.get(value, known.get(str(value))) for value in column.dropna().unique()}
    if unknown := [value for value, level in found.items() if level is None]:
        raise CausalvizError(
            f"{column.name} holds {list_names(unknown)}, which the model never saw: "
            f"it knows {list_names(levels)}."
        )
    return column.astype(object).map(found).astype(pd.CategoricalDtype(levels))
