"""Build batches of altered rows cheaply. Each is a fresh copy, which a model may overwrite.

`cells` says which row of a setting each copy of the rows gets. Its shape is copies by rows, or
copies by 1 where all rows get the same.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

#: Columns by name, as numpy or pandas arrays.
Columns = Mapping[str, Any]
_MOST_LEVELS = 2000


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of a DataFrame as plain arrays, which are far quicker to slice and stack."""

    names: pd.Index
    arrays: list[Any]
    #: Floats of one dtype go in one matrix, which a model can use without copying it again.
    is_matrix: bool

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        arrays = list(arrays_of(frame).values())
        dtype, *others = {array.dtype for array in arrays}
        is_matrix = not others and isinstance(dtype, np.dtype) and dtype.kind == "f"
        return cls(frame.columns, arrays, is_matrix)

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, rows: slice | np.ndarray) -> "Block":
        arrays = [array[rows] for array in self.arrays]
        if self.is_matrix:
            arrays = [np.ascontiguousarray(array) for array in arrays]
        return Block(self.names, arrays, self.is_matrix)

    def frame(self) -> pd.DataFrame:
        """View the rows as a frame, for reading only."""
        return pd.DataFrame(dict(enumerate(self.arrays)), copy=False)

    def copy(self) -> pd.DataFrame:
        return self.batch({}, np.zeros((1, 1), int))

    def batch(self, setting: Columns, cells: np.ndarray) -> pd.DataFrame:
        """Stack copies of the rows, with the setting's columns replaced."""
        if self.is_matrix:
            return pd.DataFrame(self.matrix(setting, cells), columns=self.names, copy=False)
        places = self._places(setting)
        columns = {}
        for place, own in enumerate(self.arrays):
            if place not in places:
                values = _tile(own, len(cells))
            elif cells.shape[1] == 1:
                values = places[place].take(cells[:, 0]).repeat(len(own))
            else:
                values = places[place].take(cells.ravel())
            # Left to itself, pandas would guess a new dtype for a column of objects.
            columns[place] = pd.Series(values, dtype=object) if values.dtype == object else values
        frame = pd.DataFrame(columns, copy=False)
        frame.columns = self.names
        return frame

    def matrix(self, setting: Columns, cells: np.ndarray) -> np.ndarray:
        """Build `batch` as an array, if `is_matrix`."""
        return stack_copies(self.arrays, self._places(setting), cells)

    def _places(self, setting: Columns) -> dict[int, Any]:
        return {self.names.get_loc(name): values for name, values in setting.items()}

    def first_holes(self) -> np.ndarray:
        """Find the first row with a missing value in each column that has one."""
        masks = (np.asarray(pd.isna(array)) for array in self.arrays)
        return np.array([mask.argmax() for mask in masks if mask.any()], int)


def stack_copies(columns: Any, places: Mapping[int, np.ndarray], cells: np.ndarray) -> np.ndarray:
    """Stack copies of columns of one dtype, some of them replaced, as rows by columns."""
    dtype = np.result_type(columns[0].dtype, *{values.dtype for values in places.values()})
    stacked = np.empty((len(columns), len(cells), len(columns[0])), dtype)
    for place, own in enumerate(columns):
        stacked[place] = places[place].take(cells) if place in places else own
    return stacked.reshape(len(columns), -1).T


def telling_rows(frame: pd.DataFrame) -> np.ndarray:
    """Find where libraries differ most: each column's first missing value, and each level's row."""
    rows = [frame.isna().to_numpy().argmax(axis=0)]
    for _, column in frame.select_dtypes(["category", "object", "string"]).items():
        with suppress(TypeError):  # Arrays are no levels.
            rows.append(np.flatnonzero(~column.duplicated())[:_MOST_LEVELS])
    return np.unique(np.concatenate(rows))


def arrays_of(frame: pd.DataFrame) -> dict[str, Any]:
    return {
        name: column.values if isinstance(column.dtype, np.dtype) else column.array
        for name, column in frame.items()
    }


def _tile(values: Any, copies: int) -> Any:
    if copies == 1:
        return values.copy()
    if isinstance(values, np.ndarray):
        return np.concatenate([values] * copies)
    if copies <= 4:
        return type(values)._concat_same_type([values] * copies)
    return values.take(np.tile(np.arange(len(values)), copies))
