"""Hand a batch of rows to a model as the kind of table that it was fitted on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from causalviz.data.rows import Library, Source
from causalviz.data.table import library_of
from causalviz.models.inputs import input_count, input_names, owner_of
from causalviz.models.statsmodels import StatsmodelsFit


@dataclass(frozen=True)
class Form:
    """One kind of table, with the user's own schema where pandas cannot express it."""

    library: Library
    source: Source

    def convert(self, frame: Any) -> Any:
        """Convert a pandas frame. A matrix is already what the model takes."""
        if not isinstance(frame, pd.DataFrame):
            return frame
        if self.source.numbered and self.library == "pandas":
            return frame.rename(columns=dict(self.source.numbered))
        if self.library == "numpy":
            array = frame.to_numpy()
            # The batch is the model's to overwrite, but pandas lends out read-only views.
            return array if array.flags.writeable else array.copy(order="K")
        if self.library == "polars":
            return self._to_polars(frame)
        if self.library == "pyarrow":
            return self._to_arrow(frame)
        return frame

    def _to_polars(self, frame: pd.DataFrame) -> Any:
        import polars as pl

        converted = pl.from_pandas(frame)
        if self.source.library != "polars":
            return converted
        casts: dict[Any, Any] = {
            name: dtype
            for name, found in converted.schema.items()
            if (dtype := self.source.schema[name]) != found
            and not (dtype.is_integer() and _has_fractions(frame[name]))
        }
        return converted.cast(casts) if casts else converted

    def _to_arrow(self, frame: pd.DataFrame) -> Any:
        import pyarrow as pa

        columns = {}
        for name, column in frame.items():
            array, kind = pa.array(column), self.source.schema.field(name).type
            widened = pa.types.is_integer(kind) and _has_fractions(column)
            columns[name] = array if widened else array.cast(kind)
        return pa.table(columns)


def likely_forms(model: Any, source: Source, columns: tuple[str, ...]) -> list[Form]:
    """List the forms to try. No model records its own, but the user's data are a good guide."""
    model = owner_of(model)
    named = input_names(model, columns) is not None
    libraries: list[Library]
    if isinstance(model, StatsmodelsFit) or _knows_pandas_categories(model):
        libraries = ["pandas"]
    elif not named and input_count(model):
        libraries = ["numpy", "pandas"]
    elif source.library == "polars":
        libraries = ["polars", "pandas"]
    elif source.library == "numpy" and not named and hasattr(model, "predict"):
        libraries = ["numpy", "pandas"]
    else:
        libraries = ["pandas", source.library, "polars" if named else "numpy"]
    return [Form(library, source) for library in dict.fromkeys(libraries)]


def _knows_pandas_categories(model: Any) -> bool:
    """Tell whether LightGBM will match categories by name, which it does only from pandas."""
    booster = getattr(model, "booster_", model)
    return library_of(booster) == "lightgbm" and bool(getattr(booster, "pandas_categorical", None))


def _has_fractions(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column % 1 > 0).any())
