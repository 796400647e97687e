"""The plain path: predict altered copies of the rows, in batches of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd

from causalviz.models.blocks import Block, arrays_of
from causalviz.models.caller import Caller
from causalviz.models.shortcuts import falling_back
from causalviz.models.staged import StagedBlock, cut_pipeline

#: The most rows, and the most values, in one call of a model.
BATCH_ROWS = 2**15
BATCH_VALUES = 2**20
#: Linear predictors are narrow, and cost so little that the call itself would dominate.
LINEAR_BATCH_ROWS = 2**18
#: The most predictions held at once for a block of rows.
BLOCK_PREDICTIONS = 2**20
#: Fewer predictions than this do not repay cutting a pipeline in two.
STAGED_FROM = 5_000


class PlainJob:
    """Predictions at the cells of some settings, for one block of rows at a time."""

    def __init__(
        self, caller: Caller, rows: Block, settings: Sequence[pd.DataFrame], size: int
    ) -> None:
        self.caller, self.limit = caller, batch_rows(rows)
        self.settings = [arrays_of(setting) for setting in settings]
        self.n_cells = [len(setting) for setting in settings]
        self.stages = cut_pipeline(caller, rows, settings) if size >= STAGED_FROM else None

    @property
    def block_rows(self) -> int:
        """How many rows to `sweep` at a time."""
        return min(self.limit, BLOCK_PREDICTIONS // (len(self.caller.outputs) * sum(self.n_cells)))

    def sweep(self, rows: Block) -> list[np.ndarray]:
        """Predict every row at every cell of each setting, as outputs by rows by cells."""
        predict, results = self._predictor(rows), []
        is_linear = isinstance(predict, StagedBlock) and predict.stages.link is not None
        step = max(1, (LINEAR_BATCH_ROWS if is_linear else self.limit) // len(rows))
        for setting, n_cells in enumerate(self.n_cells):
            result = np.empty((len(self.caller.outputs), n_cells, len(rows)))
            for start in range(0, n_cells, step):
                cells = np.arange(start, min(start + step, n_cells))[:, None]
                part = result[:, start : start + step]
                part[:] = predict(setting, cells).reshape(part.shape)
            results.append(result.transpose(0, 2, 1))
        return results

    def sums(self, rows: Block, weights: np.ndarray) -> list[np.ndarray]:
        """Sum `sweep` over rows where the work is done, so that a worker sends back little."""
        return [weights @ predictions for predictions in self.sweep(rows)]

    def pick(self, rows: Block, picks: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Predict each row at its own cells, as outputs by rows by picks; 0 for negative picks."""
        shared, results = None, []
        for setting, cells in enumerate(own.T for own in picks):
            shape = (len(self.caller.outputs), len(cells), -1)
            if (wanted := cells[0] >= 0).all():
                shared = shared or self._predictor(rows)
                result = shared(setting, cells).reshape(shape)
            else:
                result = np.zeros((shape[0], *cells.shape))
                if wanted.any():
                    predict = self._predictor(rows[wanted])
                    result[:, :, wanted] = predict(setting, cells[:, wanted]).reshape(shape)
            results.append(result.transpose(0, 2, 1))
        return results

    def _predictor(self, rows: Block) -> Callable[[int, np.ndarray], np.ndarray]:
        if self.stages is not None:
            # The steps may reject a row's own value of the feature, which no batch would hold.
            with falling_back(self.caller.model):
                return StagedBlock(self.stages, rows)
        build = (
            rows.matrix if rows.is_matrix and self.caller.form.library == "numpy" else rows.batch
        )
        return lambda setting, cells: self.caller(build(self.settings[setting], cells))


def batch_rows(rows: Block) -> int:
    return max(1, min(BATCH_ROWS, BATCH_VALUES // len(rows.names)))


def count_workers(n_jobs: int | None) -> int:
    return 1 if n_jobs is None else joblib.effective_n_jobs(n_jobs)


def in_blocks(
    task: Callable[[slice], partial[Any]], n_rows: int, most: int, n_jobs: int | None
) -> Iterator[tuple[slice, Any]]:
    """Run a task on each block of at most `most` rows, in order, through joblib if asked."""
    workers = count_workers(n_jobs)
    n_blocks = min(n_rows, workers * -(-n_rows // (max(1, most) * workers)))
    blocks = [slice(n_rows * i // n_blocks, n_rows * (i + 1) // n_blocks) for i in range(n_blocks)]
    if workers == 1:
        return ((rows, task(rows)()) for rows in blocks)
    parallel = joblib.Parallel(n_jobs=n_jobs, return_as="generator", batch_size=1)
    return zip(blocks, parallel(joblib.delayed(task(rows))() for rows in blocks), strict=True)
