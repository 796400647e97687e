"""The face of the fast path: what a predictor asks of it, and when it declines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from causalviz.models.shortcuts import falling_back
from causalviz.models.trees.job import Job, Rescale, Result
from causalviz.models.trees.pipeline import split_pipeline
from causalviz.models.trees.prepared import PreparedModel
from causalviz.models.trees.reading import predictions_to_read, reader_for
from causalviz.models.trees.threads import default_threads
from causalviz.models.trees.verify import verify

Predict = Callable[[pd.DataFrame], np.ndarray]
Advance = Callable[[int], object] | None
Settings = Sequence[pd.DataFrame]

# Only the compiled kernel serves picks, and fewer than this never repay loading it.
_LEAST_PICKS = 20_000


def fast_path(
    model: Any,
    predict: Predict,
    *,
    outputs: Sequence[int] = (0,),
    to_log_odds: Rescale | None = None,
    convert: Callable[[pd.DataFrame], Any] | None = None,
) -> "TreePath | None":
    """Offer the fast path if `model` is a tree ensemble, alone or at the end of a pipeline.

    Parameters
    ----------
    model
        The user's model.
    predict
        Its own predictions for a frame, as outputs by rows, against which each job is checked.
    outputs
        The columns of ``predict_proba``, or of ``predict``, that are wanted.
    to_log_odds
        The function that takes probabilities to log-odds, if those are wanted.
    convert
        Turns a frame into the kind of table that the model takes, if that is not pandas.
    """
    if reader_for(split_pipeline(model)[1]) is None:
        return None
    return TreePath(model, predict, tuple(outputs), to_log_odds, convert)


@dataclass
class TreePath:
    """A model's predictions on altered rows, worked out from its trees.

    A *setting* is a frame whose columns are the features to set, with a row for each *cell*. Each
    method gives an array for each setting, whose first axis is the outputs. It returns None if the
    job is not worth reading the trees for, or if they do not reproduce the model. `advance` is
    told the number of rows in each block that is done.
    """

    model: Any
    predict: Predict
    outputs: tuple[int, ...]
    to_log_odds: Rescale | None
    convert: Callable[[pd.DataFrame], Any] | None
    threads: int | None = None
    #: How many features will be asked about in turn, and so share the cost of loading numba.
    questions: int = 1
    _prepared: PreparedModel | None = field(default=None, repr=False)

    def sums(
        self, frame: pd.DataFrame, settings: Settings, weights: np.ndarray, advance: Advance = None
    ) -> list[np.ndarray] | None:
        """Sum the weighted predictions over rows, as outputs by cells."""
        job = self._job(frame, settings, equal_weights=bool((weights == weights[:1]).all()))
        if job is None:
            return None

        def total(rows: slice, predictions: list[np.ndarray]) -> list[np.ndarray]:
            own = weights[:1] if job.summed else weights[rows]
            return [part @ own for part in predictions]

        sums = [np.zeros((len(self.outputs), size)) for size in job.sizes]
        for _, totals in self._run(job, total, advance):
            for whole, part in zip(sums, totals, strict=True):
                whole += part
        return sums

    def rows(
        self, frame: pd.DataFrame, settings: Settings, advance: Advance = None
    ) -> Iterator[tuple[slice, list[np.ndarray]]] | None:
        """Predict consecutive blocks of rows in every cell, as outputs by rows by cells."""
        if (job := self._job(frame, settings)) is None:
            return None
        return self._run(job, lambda _, parts: [part.mT for part in parts], advance)

    def picks(
        self,
        frame: pd.DataFrame,
        settings: Settings,
        picks: Sequence[np.ndarray],
        advance: Advance = None,
    ) -> list[np.ndarray] | None:
        """Predict each row in the cells that `picks` lists for it, as outputs by rows by picks."""
        if (job := self._job(frame, settings, picks=picks)) is None:
            return None
        picked = [np.empty((len(self.outputs), *pick.T.shape)) for pick in picks]
        for rows, parts in self._run(job, lambda _, parts: parts, advance):
            for whole, part in zip(picked, parts, strict=True):
                whole[..., rows] = part
        return [whole.mT for whole in picked]

    def _job(
        self,
        frame: pd.DataFrame,
        settings: Settings,
        *,
        equal_weights: bool = False,
        picks: Sequence[np.ndarray] | None = None,
    ) -> Job | None:
        """Plan and verify a job, or decline it."""
        n_plain = sum(own.size for own in picks) if picks else len(frame) * sum(map(len, settings))
        with falling_back(self.model):
            least = predictions_to_read(split_pipeline(self.model)[1])
            if n_plain < max(least, _LEAST_PICKS if picks else 0):
                return None
            if self._prepared is None:
                self._prepared = PreparedModel(
                    self.model, self.outputs, frame.shape[1], self.convert
                )
            job = Job(
                self._prepared,
                frame,
                settings,
                to_log_odds=self.to_log_odds,
                equal_weights=equal_weights,
                picks=picks,
                questions=self.questions,
            )
            verify(job, self.predict)
            return job
        return None

    def _run(
        self, job: Job, reduce: Callable[[slice, list[np.ndarray]], Result], advance: Advance
    ) -> Iterator[tuple[slice, Result]]:
        for rows, result in job.run(reduce, self.threads or default_threads()):
            if advance is not None:
                advance(rows.stop - rows.start)
            yield rows, result
