"""One interface to any model, served by the tree kernel where it can and by batches otherwise.

A *setting* is a DataFrame with a column for each feature to set, and a row for each *cell*: one
value, or one pair of values. Arrays of predictions have the outputs as their first axis.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, get_args

import numpy as np
import pandas as pd

from causalviz.data.casting import like_column
from causalviz.data.progress import progress_bar
from causalviz.data.table import Rows, Table
from causalviz.errors import CausalvizError, unknown_name
from causalviz.models import batches
from causalviz.models.blocks import Block
from causalviz.models.caller import Caller, Output, Scale, to_log_odds
from causalviz.models.inputs import as_model, input_names, owner_of, resolve_inputs
from causalviz.models.outputs import is_several
from causalviz.models.probe import probe_model
from causalviz.models.trees.path import TreePath, fast_path

__all__ = ["Predictor", "as_predictor", "input_names"]

Settings = Sequence[pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Predictor:
    """A checked model, with the inputs that it takes and the outputs to explain."""

    caller: Caller
    inputs: tuple[str, ...]
    #: Whether a collection of outputs was asked for, even a collection of one.
    several: bool = False
    #: The tree kernel, if the model has trees. It may still decline a job.
    path: TreePath | None = None
    n_jobs: int | None = None
    #: What had to be taken on trust about the inputs.
    note: str = ""

    @property
    def variables(self) -> tuple[str, ...]:
        """What the inputs are, or are computed from."""
        return self.inputs

    def columns(self, features: Iterable[str] = ()) -> tuple[str, ...]:
        """List the columns that it takes to set these features."""
        return self.inputs

    @property
    def is_comparable(self) -> bool:
        """Whether the prediction is on the outcome's scale, and not a rate or a hazard."""
        return not getattr(self.caller.model, "other_scale", None)

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self.caller.outputs

    @property
    def response(self) -> Any:
        return self.outputs[0].response

    @property
    def axis_label(self) -> str:
        return self.outputs[0].axis_label

    @property
    def is_classifier(self) -> bool:
        return hasattr(self.caller.model, "predict_proba")

    def require(self, features: Iterable[Any]) -> None:
        """Refuse a feature that the model does not take."""
        for feature in features:
            if feature not in self.columns():
                raise unknown_name(feature, self.columns(), "the model's inputs")

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        """Predict the first output for each row."""
        block = Block.of(frame[list(self.inputs)])
        blocks = batches.in_blocks(
            lambda at: partial(self.caller, block[at].copy()),
            len(block),
            batches.batch_rows(block),
            self.n_jobs,
        )
        return np.concatenate([np.empty(0), *(predictions[0] for _, predictions in blocks)])

    def sums(self, rows: Rows, settings: Settings) -> list[np.ndarray]:
        """Sum weighted predictions over rows, as outputs by cells for each setting."""
        frame, settings = self._prepare(rows.frame, settings)
        with progress_bar(len(frame)) as bar:
            if self.path and (fast := self.path.sums(frame, settings, rows.weights, bar.update)):
                return fast
        job, block = self._plain_job(frame, settings, max(map(len, settings)))

        def task(at: slice) -> partial[Any]:
            return partial(job.sums, block[at], rows.weights[at])

        totals = [np.zeros((len(self.outputs), len(setting))) for setting in settings]
        for _, parts in self._plain(task, frame, job.block_rows):
            for total, part in zip(totals, parts, strict=True):
                total += part
        return totals

    def sweep(
        self, frame: pd.DataFrame, settings: Settings
    ) -> Iterator[tuple[slice, list[np.ndarray]]]:
        """Predict blocks of rows at every cell, as outputs by rows by cells for each setting."""
        frame, settings = self._prepare(frame, settings)
        with progress_bar(len(frame)) as bar:
            if self.path and (fast := self.path.rows(frame, settings, bar.update)):
                yield from fast
                return
        job, block = self._plain_job(frame, settings, max(map(len, settings)))
        yield from self._plain(lambda at: partial(job.sweep, block[at]), frame, job.block_rows)

    def pick(
        self, frame: pd.DataFrame, settings: Settings, picks: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        """Predict each row at its own cells, as outputs by rows by picks for each setting.

        `picks` holds rows by picks of cell numbers. A row of negative ones gets arbitrary values.
        """
        frame, settings = self._prepare(frame, settings)
        with progress_bar(len(frame)) as bar:
            if self.path and (fast := self.path.picks(frame, settings, picks, bar.update)):
                return fast
        job, block = self._plain_job(frame, settings, picks[0].shape[1])

        def task(at: slice) -> partial[Any]:
            return partial(job.pick, block[at], [own[at] for own in picks])

        results = [np.empty((len(self.outputs), *p.T.shape)).transpose(0, 2, 1) for p in picks]
        most = job.limit // max(p.shape[1] for p in picks)
        for at, parts in self._plain(task, frame, most):
            for result, part in zip(results, parts, strict=True):
                result[:, at] = part
        return results

    def _prepare(self, frame: pd.DataFrame, settings: Settings) -> tuple[pd.DataFrame, Settings]:
        """Keep the inputs, and cast each setting to the dtypes of the columns that it replaces."""
        if tuple(frame.columns.tolist()) != self.inputs:
            frame = frame[list(self.inputs)]
        cast = []
        for setting in settings:
            self.require(setting.columns)
            if any(values.dtype != frame[name].dtype for name, values in setting.items()):
                setting = pd.DataFrame({n: like_column(v, frame[n]) for n, v in setting.items()})
            cast.append(setting)
        return frame, cast

    def _plain(self, task: Any, frame: pd.DataFrame, most: int) -> Iterator[tuple[slice, Any]]:
        with progress_bar(len(frame)) as bar:
            for at, result in batches.in_blocks(task, len(frame), most, self.n_jobs):
                yield at, result
                bar.update(at.stop - at.start)

    def _plain_job(
        self, frame: pd.DataFrame, settings: Settings, cells_a_row: int
    ) -> tuple[batches.PlainJob, Block]:
        block = Block.of(frame)
        return batches.PlainJob(self.caller, block, settings, len(block) * cells_a_row), block


def as_predictor(
    model: Any,
    table: Table,
    *,
    inputs: Iterable[str] | None = None,
    aside: Iterable[Any] = (),
    response: Any = None,
    scale: Scale = "probability",
    n_jobs: int | None = None,
) -> Predictor:
    """Check a model against a table, and settle its inputs, outputs and scale."""
    if scale not in get_args(Scale):
        raise unknown_name(scale, get_args(Scale), "the scales")
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise CausalvizError(f"n_jobs= is a number of workers, or -1 for all; got {n_jobs!r}.")
    model = as_model(model)
    table.require(names := resolve_inputs(model, table, inputs, aside))
    log_odds = scale == "log-odds"
    caller, outputs = probe_model(model, table, names, response, log_odds)
    path = fast_path(
        model,
        replace(caller, log_odds=False, has_margin=False),
        outputs=[output.column for output in caller.outputs],
        to_log_odds=to_log_odds if log_odds else None,
        convert=caller.form.convert,
    )
    if path and n_jobs is not None:
        path.threads = batches.count_workers(n_jobs)
    by_position = caller.form.library == "numpy" or hasattr(owner_of(model), "predict")
    unnamed = inputs is None and input_names(model, table.columns) is None and len(names) > 1
    note = ""
    if unnamed and by_position and table.source.library != "numpy":
        note = (
            f"the model names no columns, so it was given, in order: {', '.join(map(str, names))}"
        )
    return Predictor(caller, names, is_several(response, outputs), path, n_jobs, note)
