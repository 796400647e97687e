"""Hold the fast path to the model's own predictions before any job relies on it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from causalviz.models.blocks import arrays_of, telling_rows
from causalviz.models.shortcuts import Mismatch
from causalviz.models.trees.altering import alter
from causalviz.models.trees.job import Job

_N_ROWS = 56
_N_TRIALS = 256


def verify(job: Job, predict: Callable[[pd.DataFrame], np.ndarray]) -> None:
    """Raise Mismatch unless `job` agrees with `predict` on a sample of altered rows."""
    random = np.random.default_rng(0)
    sample = np.union1d(telling_rows(job.frame), random.integers(len(job.frame), size=_N_ROWS))
    # Each row is tried under two settings, as one may overwrite the level that it was chosen for.
    row = np.arange(len(sample)).repeat(max(2, -(-_N_TRIALS // len(sample))))
    chosen = np.arange(len(row)) % len(job.settings)
    line = random.integers(job.widths[chosen])
    for setting, width in enumerate(job.widths):  # Every cell of levels, and two of any other.
        labelled = any(values.dtype.kind == "O" for values in job.settings[setting].values())
        own = np.arange(width) if labelled else random.integers(width, size=2)
        row = np.append(row, random.integers(len(sample), size=len(own)))
        chosen, line = np.append(chosen, np.full(len(own), setting)), np.append(line, own)
    cell = line
    if job.picks is not None:
        trials = zip(chosen.tolist(), sample[row], line, strict=True)
        cell = np.array([max(0, job.picks[s][r, k]) for s, r, k in trials])

    predictions = job.predict_sample(sample)
    fast = np.array([predictions[s][:, k, r] for s, k, r in zip(chosen, line, row, strict=True)])
    changes = ((setting, np.where(chosen == s, cell, -1)) for s, setting in enumerate(job.settings))
    plain = predict(alter(arrays_of(job.frame.take(sample)), row, changes))
    error = np.abs(fast.T - plain).max()
    if not error <= job.model.ensemble.tolerance * np.abs(plain).max():
        raise Mismatch(f"its trees miss its own predictions by {error:.3g}")
