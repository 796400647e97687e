"""Turn a table of counts into its cases."""

from typing import Any

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError, unknown_name

MOST_CASES = 20_000_000


def one_row_a_case(
    frame: pd.DataFrame, counts: Any, outcome: str | None
) -> tuple[pd.DataFrame, tuple[Any, ...]]:
    """Repeat each row by its count. Also name the columns that differ in every row of the table."""
    if isinstance(counts, str):
        if counts not in frame:
            raise unknown_name(counts, frame.columns, "the data")
        frame, counts = frame.drop(columns=counts), frame[counts]
    if np.shape(counts) != (len(frame),):
        raise CausalvizError(
            f"counts= is a column's name, or a number for each of {len(frame):,} rows."
        )
    given = pd.Series(np.asarray(counts))
    numbers = pd.to_numeric(given, errors="coerce").astype(float)
    if (wrong := ~((numbers >= 0) & (numbers % 1 == 0))).any():
        raise CausalvizError(
            f"Counts are whole numbers, 0 or more, but row {wrong.argmax() + 1:,} has "
            f"{given[wrong].iloc[0]}. For sampling weights, use weights=."
        )
    if numbers.sum() > MOST_CASES:
        raise CausalvizError(
            f"The counts add up to {numbers.sum():,.0f} cases, and the limit is {MOST_CASES:,}."
        )
    if outcome in frame:
        _require_own_outcomes(frame[outcome], numbers.to_numpy())
    # Such a table has no order of cases, and copies that stayed together would look like a run.
    cases = np.random.default_rng(0).permutation(np.repeat(range(len(frame)), numbers.astype(int)))
    return frame.iloc[cases], tuple(name for name in frame if frame[name].is_unique)


def _require_own_outcomes(outcome: pd.Series, counts: np.ndarray) -> None:
    """Refuse a table of group means, whose cases would all seem to have the very same outcome.

    A table of counts lists each value of the outcome again and again, and none is a fraction.
    """
    if not pd.api.types.is_numeric_dtype(outcome) or outcome.dropna().isin([0, 1]).all():
        return
    if counts.sum() < 2 * np.count_nonzero(counts):
        return
    alone = ~outcome.duplicated(keep=False).to_numpy()
    if counts @ alone > counts.sum() / 2 or (outcome % 1 > 0).any():
        raise CausalvizError(
            f"{outcome.name!r} looks like each group's mean or total, but counts= says that every "
            "case in a row had that very value. Pass weights= instead; or, if they did, repeat "
            "the rows yourself."
        )
