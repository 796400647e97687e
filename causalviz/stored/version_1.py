"""Results of format version 1, which held no graph, no covariance and no distribution of rows."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError, list_names
from causalviz.estimands import METHODS, PD, Effect, Estimand, Population
from causalviz.results.axis import family_of, to_axis
from causalviz.results.band import Band
from causalviz.results.condition import Condition, condition_lines, remedy_lines
from causalviz.results.effect_curve import EffectCurve
from causalviz.results.grid import Grid
from causalviz.results.storing import Record, floats

ABSENT = (
    "absent, as format version 1 did not store them: the graph, the intervals of contrasts, the "
    "bounds under a hidden cause, and where the rows lie (so grid values count equally)"
)


class VerdictWithoutGraph:
    """Has the stored attributes of a `Verdict`. Its ``graph`` is None."""

    graph = supposed = None

    def __init__(self, record: Record, conditions: tuple[Condition, ...]) -> None:
        vars(self).update({k: tuple(v) if isinstance(v, list) else v for k, v in record.items()})
        self._record, self.conditions = record, conditions

    def to_dict(self) -> Record:
        return deepcopy(self._record)

    def plot(self, ax: Any = None) -> NoReturn:
        raise CausalvizError("The graph is absent: format version 1 did not store it.")

    def __bool__(self) -> NoReturn:
        raise TypeError("A verdict has no truth value; use verdict.identified.")

    def __repr__(self) -> str:
        own = self._record
        status = "Identified" if own["identified"] else "Not identified"
        lines = [
            f"{status}: {own['estimand']}" + f", by {own['method']}" * bool(own["method"]),
            *[f"adjusts  for {list_names(own['adjust_for'] or ())}"] * bool(own["adjust_for"]),
            *condition_lines(self.conditions),
            "note     the graph is absent, as format version 1 did not store it",
            *remedy_lines([own["remedies"]]),
        ]
        return "\n  ".join(lines)


def state_of_version_1(record: Record) -> Record:
    """Give the fields of an explanation. Each value keeps its own interval exactly."""
    stored, verdict = record["curve"], record["verdict"]
    grid = _grid(record["feature"], pd.Index(stored["value"]))
    estimate, lower, upper = (floats(stored[name]) for name in ("estimate", "lower", "upper"))
    unit = Band(np.zeros(1), np.eye(1)).upper
    band = Band(
        estimate, np.diag(((upper - lower) / 2 / unit) ** 2), lean=(upper + lower) / 2 - estimate
    )
    curve = EffectCurve(grid, band, np.array(stored["supported"], bool))
    effect = Effect(
        "indirect" if record["method"] == "difference" else verdict["effect"] or "total"
    )
    method, adjust_for = METHODS.get(record["method"], PD), tuple(verdict["adjust_for"] or ())
    return {
        "estimand": Estimand(
            record["feature"], verdict["outcome"], effect, method, Population.ALL, adjust_for
        ),
        "curve": curve,
        "judged": curve,
        "shares": np.full(len(grid), 1 / len(grid)),
        "counts": None,
        "rug": np.zeros(len(grid) * grid.discrete),
        "graph_remedies": tuple(record["remedies"]),
        "notes": (*record["notes"], ABSENT),
        "pointwise": True,
    }


def _grid(feature: str, values: pd.Index) -> Grid:
    if (
        family_of(values) == "label"
        and values.astype(str).str.match(r"\d{4}-\d\d-\d\d \d\d:").all()
    ):
        values = pd.to_datetime(values, format="ISO8601", utc=values.str.contains(r":.*[-+]").any())
    if (family := family_of(values)) in ("label", "boolean") or not values.is_monotonic_increasing:
        levels = values if family != "number" else pd.CategoricalIndex(values, categories=values)
        return Grid(feature, "unordered", levels, np.arange(len(values), dtype=float))
    levels = values.dtype.kind == "i" and len(values) <= 10
    return Grid(feature, "ordered" if levels else "continuous", values, to_axis(values, family))
