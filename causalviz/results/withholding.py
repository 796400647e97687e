"""What the report and the JSON leave out, as they go to other people: all that few rows share."""

from __future__ import annotations

from dataclasses import replace
from math import ceil
from numbers import Integral
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from causalviz.errors import CausalvizError
from causalviz.thresholds import FEWEST_AT_LEVEL, FEWEST_ROWS

if TYPE_CHECKING:
    from causalviz.results.collections import Explanations
    from causalviz.results.explanation import Explanation


def withhold(result: Explanation, fewest: int) -> Explanation:
    """Drop the levels with under `fewest` rows, and thin the rug to a mark for that many."""
    if not isinstance(fewest, Integral) or fewest < 0:
        raise CausalvizError(f"fewest= is a number of rows, 0 or more; got {fewest!r}.")
    if fewest <= 1 or result.counts is None:
        return result
    grid, judged, rug, rows = result.grid, result.judged, result.rug, int(result.counts.sum())
    kept, known = np.ones(len(grid), bool), np.ones(len(judged.grid), bool)
    if judged.grid.discrete:
        places, known = judged.grid.bins(grid.values), result.counts >= fewest
        kept = (places < 0) | known[places]
    elif rows < FEWEST_ROWS:  # The grid of so small a table is its own values.
        kept, known = (_spaced(len(own), rows, fewest) for own in (grid, judged.grid))
    rug = rug[kept] if grid.discrete else rug[_spaced(len(rug), rows, fewest)]
    place, comparison = np.cumsum(known) - 1, result.comparison
    pairs = {
        (place[a], place[b]): pair for (a, b), pair in result.pairs.items() if known[a] & known[b]
    }
    notes = result.notes
    if count := int(np.sum(~kept)):
        what = "levels" if grid.discrete else "values"
        notes += (f"withheld, as under {fewest} rows have them: {count} of {len(grid)} {what}",)
    return replace(
        result,
        curve=result.curve.only(kept),
        judged=replace(judged.only(known), misfit=judged.misfit and judged.misfit.pooled(fewest)),
        shares=result.shares[known],
        counts=result.counts[known],
        pairs=pairs,
        comparison=comparison
        and replace(comparison, gap=comparison.gap.combine(np.eye(len(known))[known])),
        overlap=result.overlap if fewest <= FEWEST_AT_LEVEL else None,
        kept_label=result.label,
        rug=rug,
        notes=notes,
        model_curve=result.model_curve and withhold(result.model_curve, fewest),
        data_curve=result.data_curve and withhold(result.data_curve, fewest),
    )


def _spaced(count: int, rows: int, fewest: int) -> np.ndarray:
    """Flag those of `count` evenly ranked marks that have `fewest` rows to either side."""
    step, places = ceil((count - 1) * fewest / max(rows, 1)) or 1, np.arange(count)
    return (places % step == 0) & (places >= step) & (places < count - step)


def withhold_groups(results: Explanations, fewest: int) -> Explanations:
    """Drop the groups or classes with under `fewest` rows, and count them."""
    if results.key not in ("group", "class"):
        return results
    rows = attrgetter("n_rows" if results.key == "group" else "class_rows")
    members = {name: result for name, result in results.items() if rows(result) >= fewest}
    return replace(
        results, members=members, withheld=results.withheld + len(results) - len(members)
    )
