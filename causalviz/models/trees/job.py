"""Run a kernel over a frame: settings in rounds, rows in blocks, blocks in threads."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from math import ceil
from types import ModuleType
from typing import TypeVar

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError
from causalviz.models.blocks import Columns, arrays_of
from causalviz.models.shortcuts import Unsupported
from causalviz.models.trees import kernel
from causalviz.models.trees.altering import alter
from causalviz.models.trees.bitsets import Cells, n_words
from causalviz.models.trees.ensemble import UNSET, Link, apply_link
from causalviz.models.trees.pipeline import made_from
from causalviz.models.trees.prepared import PreparedModel
from causalviz.models.trees.threads import map_in_order

Result = TypeVar("Result")
Rescale = Callable[[np.ndarray], np.ndarray]

# A block's sets grow with the square of its rows, and its scores should stay in the cache.
_BLOCK_ROWS = 4096
_BLOCK_NUMBERS = 2**22
# Encoding has a fixed cost of milliseconds in a pipeline, so it takes many blocks at a time.
_ENCODED_NUMBERS = 2**19
_MOST_ENCODED_NUMBERS = 2**25

# numpy's kernel gets through about 5e7 words of sets a second. Loading numba's takes a
# second, and compiling it, once after installing, several.
_FEW_ROWS = 2000
_MOST_WORDS_FOR_FEW_ROWS = 1e8
_MOST_WORDS = 1e7
_WORDS_TO_LOAD = 5e7


class Job:
    """The predictions of a model for each row of a frame, in each cell of some settings.

    They come as one array for each setting, of outputs by cells by rows. With `picks`, a row has
    only the cells listed for it. If `summed`, the rows of a block are added up into one.
    With several `questions`, like jobs are to come on the same rows.
    """

    def __init__(
        self,
        model: PreparedModel,
        frame: pd.DataFrame,
        settings: Sequence[pd.DataFrame],
        *,
        to_log_odds: Rescale | None,
        equal_weights: bool,
        picks: Sequence[np.ndarray] | None,
        questions: int = 1,
    ) -> None:
        self._questions = questions
        self.model, self.frame, self._link = model, frame, model.ensemble.link
        if self._link == "logistic" and to_log_odds is not None:
            # The score is the log-odds, and stays exact where a probability rounds to 1.
            self._link, to_log_odds = "identity", None
        self._rescale = to_log_odds or np.asarray
        # Where predictions are sums of leaves, rows of equal weight need only be counted.
        self.summed = equal_weights and self._link in ("identity", "share") and not to_log_odds
        if self.summed:
            self._link = "identity"
        self.settings = [arrays_of(setting) for setting in settings]
        self.sizes = np.array([len(setting) for setting in settings])
        self.picks = picks
        #: How many predictions a row has in each setting.
        self.widths = self.sizes if picks is None else np.array([own.shape[1] for own in picks])
        self._kernel = self._choose_kernel()
        any_row = arrays_of(frame.iloc[:1])
        self._rounds = [(group, self._cells(group, any_row)) for group in _rounds(self.settings)]
        self._block_rows = self._choose_block_rows()
        n_blocks = max(1, _ENCODED_NUMBERS // (self._block_rows * len(model.sources)))
        self._batch_rows = n_blocks * self._block_rows
        self._first_batch = model.encode(frame.iloc[: self._batch_rows])

    def run(
        self, reduce: Callable[[slice, list[np.ndarray]], Result], threads: int
    ) -> Iterator[tuple[slice, Result]]:
        """Reduce each block's predictions in the thread that made them."""

        def work(block: tuple[slice, np.ndarray]) -> tuple[slice, Result]:
            rows, matrix = block
            predictions = self._predict(rows, matrix, self._link, self.summed)
            return rows, reduce(rows, [self._rescale(part) for part in predictions])

        n_blocks = ceil(len(self.frame) / self._block_rows)
        return map_in_order(work, self._blocks(), min(threads, n_blocks))

    def predict_sample(self, rows: np.ndarray) -> list[np.ndarray]:
        """Predict for the rows at these positions, one by one and with the model's own link."""
        if rows.max() < len(self._first_batch):
            matrix = self._first_batch[rows]
        else:
            matrix = self.model.encode(self.frame.take(rows))
        return self._predict(rows, matrix, self.model.ensemble.link, summed=False)

    def _predict(
        self, rows: slice | np.ndarray, matrix: np.ndarray, link: Link, summed: bool
    ) -> list[np.ndarray]:
        place = rows.start if isinstance(rows, slice) and self._questions > 1 else None
        ensemble, answers = self.model.ensemble, self.model.answer(matrix, place)
        predictions = {}
        for group, cells in self._rounds:
            if self.picks is None:
                starts = cells.bounds
                run = partial(self._kernel.sweep, n_rows=len(matrix), summed=summed)
            else:
                most = self.widths[group].max()
                picks = np.zeros((len(group), most, len(matrix)), int)
                for padded, member in zip(picks, group, strict=True):
                    padded[: self.widths[member]] = self.picks[member][rows].T
                starts = most * np.arange(len(group))
                run = partial(self._kernel.pick, picks=picks.clip(0))
            scores = (run(ensemble.nodes, score, cells, answers) for score in ensemble.scores)
            linked = apply_link(link, scores, self.model.n_outputs)
            for member, start in zip(group, starts, strict=False):
                predictions[member] = linked[:, start : start + self.widths[member]]
        return [predictions[setting] for setting in range(len(self.settings))]

    def _blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        matrix = self._first_batch
        for first in range(0, len(self.frame), self._batch_rows):
            if first:
                try:
                    matrix = self.model.encode(self.frame.iloc[first : first + self._batch_rows])
                except Unsupported as error:
                    raise CausalvizError(f"T{str(error)[1:]}") from error
            for start in range(0, len(matrix), self._block_rows):
                block = matrix[start : start + self._block_rows]
                yield slice(first + start, first + start + len(block)), block

    def _cells(self, group: list[int], any_row: Columns) -> Cells:
        setting_of_column = np.full(len(self.model.sources), UNSET, np.int32)
        features = [set(map(self.frame.columns.get_loc, self.settings[i])) for i in group]
        for number, columns in enumerate(made_from(features, self.model.sources)):
            setting_of_column[columns] = number
        # One frame holds every setting's cells, as the steps treat its columns apart.
        cell = np.arange(self.sizes[group].max())
        if len(cell) * len(self.model.sources) > _MOST_ENCODED_NUMBERS:
            raise Unsupported("too many cells and columns to hold as a dense matrix")
        changes = ((self.settings[member], cell % self.sizes[member]) for member in group)
        matrix = self.model.encode(alter(any_row, np.zeros_like(cell), changes))
        answers = self.model.splits.answer(matrix, setting_of_column != UNSET)
        bounds = np.cumsum([0, *self.sizes[group]])
        return Cells(self.model.ensemble.nodes, setting_of_column, bounds, answers)

    def _choose_block_rows(self) -> int:
        """Make even blocks that do not depend on the number of threads, so that sums do not."""
        predictions = 0 if self.summed else self.widths.sum() * self.model.n_outputs
        most = np.clip(_BLOCK_NUMBERS // (predictions + len(self.model.sources)), 64, _BLOCK_ROWS)
        return ceil(len(self.frame) / ceil(len(self.frame) / most))

    def _choose_kernel(self) -> ModuleType:
        """Choose by the call alone, so that the same call always rounds in the same way."""
        n_rows, ensemble = len(self.frame), self.model.ensemble
        n_trees = sum(len(score.roots) for score in ensemble.scores)
        n_nodes = len(ensemble.nodes.column) * n_trees / len(ensemble.nodes.roots)
        words = n_nodes * (n_words(n_rows) + self.sizes / 8).sum()
        if self.picks is not None:
            # For a few cells a row, numpy is no faster than the model: count the model's work.
            words = 3 * n_trees * n_rows * self.widths.sum()
        elif not self.summed:
            # The words are then unpacked, and each leaf that a row reaches is added to its cells.
            words = 3 * words + n_trees * n_rows * self.sizes.sum() / 50
        # Each kind of job serves about every third feature, and together they may repay the load.
        repaid = self._questions > 1 and (
            self.model.is_compiled or words * self._questions / 3 > _WORDS_TO_LOAD
        )
        if not repaid and words <= (
            _MOST_WORDS_FOR_FEW_ROWS if n_rows <= _FEW_ROWS else _MOST_WORDS
        ):
            if self.picks is not None:
                raise Unsupported("too few predictions to load numba for")
            return kernel
        try:
            from causalviz.models.trees import compiled
        except ImportError as error:
            raise Unsupported(f"numba does not load: {error}") from error
        self.model.is_compiled = True
        return compiled


def _rounds(settings: Sequence[Columns]) -> list[list[int]]:
    """Group the settings so that none in a round share a feature."""
    rounds: list[tuple[list[int], set[Hashable]]] = []
    for number, setting in enumerate(settings):
        free = (found for found in rounds if found[1].isdisjoint(setting))
        if (chosen := next(free, None)) is None:
            rounds.append(chosen := ([], set()))
        chosen[0].append(number)
        chosen[1].update(setting)
    return [members for members, _ in rounds]
