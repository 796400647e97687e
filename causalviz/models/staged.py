"""Run a pipeline's column-wise first steps once, and set features in the matrix that they give.

Encoding and scaling often cost more than the model behind them, and their result for the other
columns is the same at every grid value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causalviz.models.blocks import Block, arrays_of, stack_copies, telling_rows
from causalviz.models.caller import Caller
from causalviz.models.linear import LinearRows, link_of
from causalviz.models.shortcuts import Mismatch, Unsupported, falling_back, users_code
from causalviz.models.trees.pipeline import made_from, split_pipeline, trace

#: The most values in one batch after the steps, which can make it far wider than the data.
_BATCH_VALUES = 2**21
_VERIFIED_ROWS = 32
#: For each column of the matrix that a setting changes, its value in each cell. What a sparse
#: matrix does not store is masked, since XGBoost tells that from a stored zero.
Places = dict[int, np.ndarray]


@dataclass(frozen=True)
class Stages:
    """A pipeline cut in two, and for each setting the columns and values that it becomes."""

    steps: Sequence[Any]
    rest: Caller
    encoded: Sequence[Places] = ()
    #: If the rest is a linear model, what turns its linear predictors into predictions.
    link: Caller | None = None

    def encode(self, batch: pd.DataFrame) -> Any:
        """Give a matrix of numbers, dense or sparse."""
        with users_code():
            data = self.rest.form.convert(batch)
            for step in self.steps:
                data = step.transform(data)
            if self.link and isinstance(data, pd.DataFrame):
                data = data.to_numpy(dtype=float)
        if not (type(data) is np.ndarray or _is_sparse(data)) or data.dtype.kind not in "iuf":
            raise Unsupported("steps that do not give a matrix of numbers")
        return data


class StagedBlock:
    """Rows that have been through the first steps."""

    def __init__(self, stages: Stages, rows: Block) -> None:
        self.stages, matrix = stages, stages.encode(rows.copy())
        self.rest, self.size = stages.link or stages.rest, matrix.size
        self.stack: Callable[[Places, np.ndarray], Any]
        if stages.link:
            self.stack = LinearRows(stages.rest.model, _by_rows(matrix)).stack
            self.size = len(rows) * stages.link.model.n_features_in_
        elif _is_sparse(matrix):
            self.stack = partial(_stack_sparse, _by_rows(matrix))
        else:
            self.stack = partial(stack_copies, np.ascontiguousarray(matrix.T))

    def __call__(self, setting: int, cells: np.ndarray) -> np.ndarray:
        places = self.stages.encoded[setting]
        step = max(1, _BATCH_VALUES // max(1, self.size))
        starts = range(0, len(cells), step)
        parts = [self.rest(self.stack(places, cells[at : at + step])) for at in starts]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


def cut_pipeline(caller: Caller, rows: Block, settings: Sequence[pd.DataFrame]) -> Stages | None:
    """Cut after the last step that keeps the settings' features apart from the other columns."""
    steps, final = split_pipeline(caller.model)
    link = link_of(final)
    for cut in range(len(steps), 0, -1) if steps or link is None else [0]:
        features = [set(map(rows.names.get_loc, setting.columns)) for setting in settings]
        with falling_back(caller.model):
            sources = trace(steps[:cut], len(rows.names))
            places = made_from(features, sources)
            rest = replace(caller, model=_join(steps[cut:], final))
            stages = Stages(steps[:cut], rest)
            if link is not None and cut == len(steps):
                stages = replace(stages, link=replace(rest, model=link))
            stages = replace(stages, encoded=_encode(stages, rows, settings, places, len(sources)))
            _verify(stages, caller, rows, settings)
            return stages
    return None


def _verify(stages: Stages, caller: Caller, rows: Block, settings: Sequence[pd.DataFrame]) -> None:
    """Hold the two halves to the whole pipeline's predictions, on a sample of altered rows."""
    random = np.random.default_rng(0)
    some = rows[
        np.append(telling_rows(rows.frame()), random.integers(len(rows), size=_VERIFIED_ROWS))
    ]
    staged, fast, batches = StagedBlock(stages, some), [], []
    for place, setting in enumerate(settings):
        cells = random.integers(len(setting), size=(1, len(some)))
        fast.append(staged(place, cells))
        batches.append(some.batch(arrays_of(setting), cells))
    plain = caller(pd.concat(batches, ignore_index=True))
    # Wide enough for a model that sums in single precision.
    if (error := np.abs(np.hstack(fast) - plain).max()) > 1e-5 * np.abs(plain).max():
        raise Mismatch(f"its halves miss its own predictions by {error:.3g}")


def _join(steps: Sequence[Any], final: Any) -> Any:
    from sklearn.pipeline import make_pipeline

    return make_pipeline(*steps, final) if steps else final


def _encode(
    stages: Stages,
    rows: Block,
    settings: Sequence[pd.DataFrame],
    places: list[list[int]],
    width: int,
) -> list[Places]:
    """Send each setting's cells through the steps, on copies of the first row."""
    row, encoded = rows[:1], []
    for setting, own in zip(settings, places, strict=True):
        matrix = stages.encode(row.batch(arrays_of(setting), np.arange(len(setting))[:, None]))
        if matrix.shape != (len(setting), width):
            raise Unsupported("steps whose columns cannot be followed")
        values = _by_rows(matrix)[:, own]
        if _is_sparse(matrix) and stages.link:
            values = values.toarray()
        elif _is_sparse(matrix):
            stored, values = values.tocoo(), np.ma.masked_all(values.shape, values.dtype)
            values[stored.row, stored.col] = stored.data
        encoded.append(dict(zip(own, values.T, strict=True)))
    return encoded


def _stack_sparse(matrix: Any, places: Places, cells: np.ndarray) -> Any:
    from scipy import sparse

    changed = np.array(list(places), int)
    kept = np.setdiff1d(np.arange(matrix.shape[1]), changed)
    others = sparse.vstack([matrix[:, kept]] * len(cells), format="csr")
    if not places:
        return others
    values = np.ma.column_stack(list(places.values()))
    row, column = np.nonzero(~np.ma.getmaskarray(values))
    own = type(matrix)((values.data[row, column], (row, column)), shape=values.shape)
    chosen = np.broadcast_to(cells, (len(cells), matrix.shape[0])).ravel()
    # Side by side and then renumbered, as a sum would drop the zeros that are stored.
    both = sparse.hstack([others, own[chosen]], format="csr")
    columns = np.append(kept, changed).astype(both.indices.dtype)[both.indices]
    return type(matrix)((both.data, columns, both.indptr), shape=both.shape).sorted_indices()


def _by_rows(matrix: Any) -> Any:
    return matrix.tocsr() if _is_sparse(matrix) else matrix


def _is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")
