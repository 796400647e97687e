"""Try a model on a few rows, to learn what it takes and to refuse one that has no curve."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from causalviz.data.rows import MemoryTable
from causalviz.data.table import Table, library_of
from causalviz.errors import CausalvizError, list_names
from causalviz.models.blocks import Block
from causalviz.models.caller import (
    Caller,
    Output,
    as_matrix,
    ask,
    not_finite,
    require_probabilities,
)
from causalviz.models.forms import Form, likely_forms
from causalviz.models.outputs import choose_outputs, name_outputs

#: Rows tried: half from the top, where a panel's groups lie together, and half from all over.
PROBE_ROWS = 256


def probe_model(
    model: Any, table: Table, inputs: tuple[str, ...], response: Any, log_odds: bool
) -> tuple[Caller, list[Output]]:
    """Build the caller of a model, and list all of the model's outputs."""
    if not (hasattr(model, "predict") or hasattr(model, "predict_proba") or callable(model)):
        raise CausalvizError(
            "A model has predict or predict_proba, or is a function of a DataFrame; "
            f"got {type(model).__name__}."
        )
    rows = _probe_rows(table, inputs)
    rows, form, answer = _first_answer(
        model, rows, likely_forms(model, table.source, table.columns)
    )
    matrix = as_matrix(answer, len(rows))
    outputs = name_outputs(model, answer, matrix.shape[1], log_odds)
    if not hasattr(model, "predict_proba") and len(getattr(model, "classes_", ())):
        raise CausalvizError(
            "The classifier has no predict_proba. Calibrate it, or pass its decision_function "
            "as the model."
        )
    if hasattr(model, "predict_proba"):
        require_probabilities(matrix)
    caller = Caller(model, form, choose_outputs(model, outputs, response, matrix))
    together = caller.select(matrix)
    if not np.isfinite(together).any():
        raise not_finite(together, rows.copy())
    if not _is_row_wise(model):
        _check_rows_are_independent(caller, rows, together)
    if log_odds:
        caller = replace(caller, log_odds=True, has_margin=_has_margin(caller, rows, matrix))
    return caller, outputs


def _probe_rows(table: Table, inputs: tuple[str, ...]) -> Block:
    top = np.arange(min(table.n_rows, PROBE_ROWS // 2))
    spread = np.linspace(0, table.n_rows - 1, PROBE_ROWS // 2).astype(int)
    positions = np.union1d(top, spread)
    if not isinstance(table, MemoryTable):
        return Block.of(table.take(positions).frame[list(inputs)])
    rows = Block.of(table.rows.select(inputs).frame)
    # Filling holes with the batch's own mean shows only on rows that have them.
    return rows[np.union1d(positions, rows.first_holes())]


def _first_answer(model: Any, rows: Block, forms: list[Form]) -> tuple[Block, Form, Any]:
    """Find a form that the model takes. It need not take holes, which a grid may fill."""
    errors = []
    for form, fill in product(forms, (False, True)):
        tried = Block.of(rows.copy().ffill().bfill()) if fill else rows
        try:
            return tried, form, ask(model, form.convert(tried.copy()))
        except Exception as error:  # A model given the wrong kind of table can raise anything.
            errors.append(error)
    raise CausalvizError(
        f"The model failed on the data's own rows, given {list_names(rows.names)} as a "
        f"{forms[0].library} table. {type(errors[1]).__name__}: {errors[1]}"
    ) from errors[1]


def _is_row_wise(model: Any) -> bool:
    """Spare the check for libraries whose models hold no code of the user's."""
    return library_of(model) in ("lightgbm", "xgboost", "catboost")


def _check_rows_are_independent(caller: Caller, rows: Block, together: np.ndarray) -> None:
    """Predict some rows again in other company: a lopsided few in a new order, then one alone."""
    finite = np.flatnonzero(np.isfinite(together).all(axis=0))
    if not len(finite):
        return
    ranked = finite[np.argsort(together[0, finite], kind="stable")]
    holed = np.intersect1d(finite, rows.first_holes())
    allowed = np.zeros_like(together)
    allowed[:, finite] = _rounding(together[:, finite])
    few = np.random.default_rng(0).permutation(np.append(ranked[len(ranked) // 2 :: 2], holed))
    # The lone row goes twice, as many models squeeze a batch of one into the wrong shape.
    for subset in (few.repeat(2 if len(few) == 1 else 1), ranked[[len(ranked) // 4] * 2]):
        try:
            again = caller.unchecked(rows[subset].copy())
        except CausalvizError as error:
            raise _depends_on_other_rows(f"fails on a few rows alone ({error})") from error
        before = together[:, subset]
        if (differs := ~(np.abs(again - before) <= allowed[:, subset])).any():
            first, second = before[differs][0], again[differs][0]
            raise _depends_on_other_rows(f"gave one row {first:.6g}, and then {second:.6g}")


def _rounding(predictions: np.ndarray) -> np.ndarray:
    """Bound how far each prediction moves when a batch of another size sums in another order."""
    ordered, n_rows = np.sort(predictions), predictions.shape[1]
    low, middle, high = (ordered[:, [quarter * n_rows // 4]] for quarter in (1, 2, 3))
    # Even an answer in double precision may be a rescaled one in single.
    variation = high - low + np.abs(predictions - middle)
    is_single = (predictions == predictions.astype(np.float32)).all()
    largest = np.abs(ordered).max(axis=1, keepdims=True)
    return 1e-4 * variation + (2e-6 if is_single else 1e-12) * largest


def _depends_on_other_rows(evidence: str) -> CausalvizError:
    return CausalvizError(
        f"The model's prediction for a row depends on the other rows, or is random: it {evidence}. "
        "Fix any mean, scale, rank or set of categories when the model is fitted, not when it "
        "predicts."
    )


def _has_margin(caller: Caller, rows: Block, probabilities: np.ndarray) -> bool:
    if probabilities.shape[1] != 2 or not hasattr(caller.model, "decision_function"):
        return False
    margin = np.asarray(caller.model.decision_function(caller.form.convert(rows.copy())))
    expected = (1 + np.tanh(margin / 2)) / 2
    return margin.ndim == 1 and np.allclose(expected, probabilities[:, 1], rtol=0, atol=1e-7)
