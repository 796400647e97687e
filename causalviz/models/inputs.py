"""Find out which columns a model takes."""

from collections.abc import Iterable
from typing import Any

from causalviz.data.table import Table, as_names, library_of
from causalviz.errors import CausalvizError, list_names
from causalviz.models.statsmodels import from_statsmodels


def as_model(model: Any) -> Any:
    """Give a statsmodels result the usual interface, and take a regressor for its `predict`."""
    owner = owner_of(model)
    is_predict = getattr(model, "__name__", None) == "predict" and hasattr(model, "__self__")
    if is_predict and not any(hasattr(owner, name) for name in ("predict_proba", "classes_")):
        model = owner
    if library_of(model) == "statsmodels" and hasattr(model, "model"):
        return from_statsmodels(model)
    return model


def owner_of(model: Any) -> Any:
    """Give the model behind a bound method, or a partial of one: it knows the columns."""
    return getattr(getattr(model, "func", model), "__self__", model)


def input_names(model: Any, columns: Iterable[str] = ()) -> tuple[str, ...] | None:
    """Give the names that a model remembers from its training, or None.

    LightGBM writes a space in a name as an underscore; `columns` lets that be undone.
    """
    model = as_model(owner_of(model))
    if library_of(model) == "lightgbm" and hasattr(model, "feature_name"):
        names = model.feature_name()
    else:
        spellings = ("feature_names_in_", "feature_names_", "feature_names")
        found = (getattr(model, spelling, None) for spelling in spellings)
        names = next((names for names in found if names is not None), None)
    if names is None or callable(names) or _made_up(names, columns):
        return None
    respelled = {str(name).replace(" ", "_"): name for name in columns}
    respelled.update({str(name): name for name in columns} | {name: name for name in columns})
    return as_names(respelled.get(name, name) for name in names)


def input_count(model: Any) -> int | None:
    """Give the number of columns that a model was fitted on, if it says."""
    model = owner_of(model)
    if library_of(model) == "catboost":  # Once loaded from a file, it says that it has none.
        return len(model.feature_names_ or ()) or None
    return getattr(model, "n_features_in_", None)


def resolve_inputs(model: Any, table: Table, inputs: Any, aside: Iterable[Any]) -> tuple[str, ...]:
    """Take the model's own names, else `inputs`, else every column but weights and `aside`."""
    names = input_names(model, table.columns)
    if names is None and inputs is not None:
        names = as_names(inputs)
    if names is None:
        aside = (*aside, table.source.weights_column)
        names = tuple(name for name in table.columns if name not in aside)
    if not names:
        raise CausalvizError("The model has no inputs.")
    if (expected := input_count(model)) not in (None, len(names)):
        table.require(names)
        raise CausalvizError(
            f"The model was fitted on {expected} columns, but would be given {len(names)}: "
            f"{list_names(names)}. Name its columns, in order, with inputs=."
        )
    return names


def _made_up(names: Iterable[str], columns: Iterable[str]) -> bool:
    """Recognise the names that libraries invent for the columns of an array."""
    names = list(names)
    patterns = ("Column_{}", "{}")
    invented = any(names == list(map(pattern.format, range(len(names)))) for pattern in patterns)
    return invented and not set(names) <= set(columns)
