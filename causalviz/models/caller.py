"""Call a model, and read the wanted classes or outputs from its answer."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from causalviz.data.table import library_of
from causalviz.errors import CausalvizError
from causalviz.models.forms import Form

Scale = Literal["probability", "log-odds"]


@dataclass(frozen=True)
class Output:
    """One number that a model predicts: its column in the answer, its name, and its axis."""

    column: int
    response: Any = None
    axis_label: str = "prediction"


@dataclass(frozen=True)
class Caller:
    """A model, the form of table that it takes, and the outputs wanted from it."""

    model: Any
    form: Form
    outputs: tuple[Output, ...]
    log_odds: bool = False
    #: Whether ``decision_function`` is the log-odds, which stays exact where probabilities round.
    has_margin: bool = False

    def __call__(self, batch: Any) -> np.ndarray:
        """Predict, as outputs by rows. The model may overwrite the batch."""
        wanted = self.unchecked(batch)
        if not np.isfinite(wanted).all():
            raise not_finite(wanted, batch)
        if hasattr(self.model, "predict_proba") and not self.has_margin:
            require_probabilities(wanted)
        return to_log_odds(wanted) if self.log_odds and not self.has_margin else wanted

    def unchecked(self, batch: Any) -> np.ndarray:
        """Get the wanted outputs as the model gives them."""
        n_rows, table = batch.shape[0], self.form.convert(batch)
        try:
            answer = (
                self.model.decision_function(table) if self.has_margin else ask(self.model, table)
            )
        except Exception as error:
            raise CausalvizError(f"The model raised {type(error).__name__}: {error}") from error
        matrix = as_matrix(answer, n_rows)
        return self.select(np.hstack([-matrix, matrix]) if self.has_margin else matrix)

    def select(self, matrix: np.ndarray) -> np.ndarray:
        """Take the wanted outputs from rows by outputs."""
        return np.array([matrix[:, output.column] for output in self.outputs])


def ask(model: Any, table: Any) -> Any:
    """Get a model's own answer: probabilities if it has them."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(table)
    if library_of(model) == "xgboost" and hasattr(model, "inplace_predict"):
        import xgboost

        return model.predict(xgboost.DMatrix(table, enable_categorical=True))
    return model.predict(table) if hasattr(model, "predict") else model(table)


def as_matrix(answer: Any, n_rows: int) -> np.ndarray:
    """Read an answer as rows by outputs."""
    if is_list_of_tables(answer):
        answer = np.hstack(answer)
    try:
        if isinstance(answer, pd.Series | pd.DataFrame):
            answer = answer.astype(float)  # Unlike numpy, this reads pandas' NA as NaN.
        matrix = np.asarray(answer, dtype=float)
    except (TypeError, ValueError) as error:
        raise CausalvizError(
            f"The model's predictions are not numbers ({error}). "
            "For a classifier, pass something that gives probabilities."
        ) from error
    if answer is None or matrix.ndim > 2 or np.atleast_1d(matrix).shape[0] != n_rows:
        found = "None" if answer is None else f"predictions of shape {matrix.shape}"
        raise CausalvizError(
            f"The model returned {found} for {n_rows:,} rows; it must return one prediction a "
            f"row, of shape ({n_rows},) or ({n_rows}, outputs)."
        )
    return matrix.reshape(n_rows, -1)


def is_list_of_tables(answer: Any) -> bool:
    """Recognise how a classifier with several outputs answers: a table for each."""
    return isinstance(answer, list) and bool(answer) and np.ndim(answer[0]) == 2


def require_probabilities(values: np.ndarray) -> None:
    """Refuse margins that a classifier passes off as probabilities. Rounding may stray a little."""
    if (outside := values[np.abs(values - 0.5) > 0.5 + 1e-6]).size:
        raise CausalvizError(
            f"The model's predict_proba gave {outside[0]:.3g}, which is no probability. If these "
            "are margins, pass a function that returns them, or one that makes them probabilities."
        )


def to_log_odds(probability: np.ndarray) -> np.ndarray:
    if probability.min() < 0 or probability.max() > 1:
        raise CausalvizError(
            "scale='log-odds' needs probabilities, but the model predicts values outside 0 to 1."
        )
    if probability.min() == 0 or probability.max() == 1:
        raise CausalvizError(
            "The model gives some rows a probability of exactly 0 or 1, whose log-odds are "
            "infinite. Use scale='probability'."
        )
    return np.log(probability) - np.log1p(-probability)


def not_finite(predictions: np.ndarray, batch: Any) -> CausalvizError:
    """Say how many predictions are not numbers, and show a row that caused one."""
    bad = ~np.isfinite(predictions).all(axis=0)
    kind = "NaN" if np.isnan(predictions).any() else "an infinite value"
    message = f"The model returned {kind} for {bad.sum():,} of {len(bad):,} rows"
    if not isinstance(batch, pd.DataFrame) or len(batch) != len(bad):
        return CausalvizError(f"{message}.")
    row = batch.iloc[int(bad.argmax())]
    if row.isna().any():
        return CausalvizError(
            f"{message}, where {row.index[row.isna()][0]!r} is missing. Drop those rows, or "
            "impute within the model."
        )
    shown = ", ".join(f"{name}={value}" for name, value in row.head(8).items())
    return CausalvizError(f"{message}, such as {shown}.")
