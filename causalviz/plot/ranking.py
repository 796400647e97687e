"""Rankings as bars: the importance of features, and the strength of their interactions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

from causalviz.errors import CausalvizError, list_names
from causalviz.plot.heading import set_heading, text_width, wrap
from causalviz.plot.sheet import name_axes, sheet
from causalviz.plot.style import CAUSAL, MUTED, NOT_CAUSAL, SMALL, as_typed
from causalviz.results.collections import Explanations
from causalviz.results.explanation import Explanation

MOST_ROWS = 25

_HATCHED: dict[str, Any] = {"facecolor": "none", "hatch": "////"}
_KINDS: dict[bool, tuple[str, str, dict[str, Any]]] = {
    True: ("Causal", "causal_spread", {"facecolor": CAUSAL, "edgecolor": CAUSAL}),
    False: ("Not causal", "non_causal_spread", {"edgecolor": NOT_CAUSAL, **_HATCHED}),
}


def rows_size(names: Sequence[str], rows: float) -> tuple[float, float]:
    """Find the width and height, in inches, at which rows with these names have room."""
    wrapped = [_row_name(name).split("\n") for name in names] or [["."]]
    widest = max(text_width(line, FontProperties(size=SMALL)) for name in wrapped for line in name)
    return 4.8 + widest / 72, max(1.0, rows * (0.13 + 0.14 * max(map(len, wrapped))))


def _row_name(name: str) -> str:
    return wrap(name, FontProperties(size=SMALL), 210)


def name_rows(ax: Axes, places: Sequence[float], names: Sequence[str]) -> None:
    """Name rows that run from the top down."""
    ax.set_yticks(places, list(map(_row_name, names)), linespacing=1, **as_typed(*names))
    ax.tick_params(axis="y", length=0, pad=7)
    ax.set_ylim(max(places, default=0) + 0.7, -0.7)


def importance_size(explanations: Explanations) -> tuple[float, float]:
    """Find the inches that the bars and their section titles need."""
    sections = Counter(explanation.causal for explanation in explanations.values())
    rows = sum(min(count, MOST_ROWS) + 1.4 for count in sections.values())
    return rows_size(list(map(str, explanations)), rows)


def draw_importance(explanations: Explanations, ax: Axes | None = None) -> Axes:
    """Rank the curves by spread, in a causal section and a hatched one that is not."""
    table = explanations.importance()
    sections = [(causal, table[table.causal == causal]) for causal in _KINDS]
    sections = [(causal, rows) for causal, rows in sections if len(rows)]
    with sheet(ax, *importance_size(explanations)) as ax:
        places: list[float] = []
        names: list[str] = []
        for causal, rows in sections:
            title, column, style = _KINDS[causal]
            shown, top = rows.head(MOST_ROWS), places[-1] + 1.4 if places else 0
            cut = f" (the largest {MOST_ROWS} of {len(rows)})" if len(rows) > MOST_ROWS else ""
            _section_title(ax, top, title + cut, style["edgecolor"])
            at = [top + 1 + row for row in range(len(shown))]
            keys = list(shown[explanations.key])
            effects = [_effect(explanations[key]) if causal else "not causal" for key in keys]
            texts = [f"{v:.3g}, {e}" for v, e in zip(shown[column], effects, strict=True)]
            _draw_bars(ax, at, shown[column], texts, style)
            places += at
            names += map(str, keys)
        name_rows(ax, places, names)
        scales = dict.fromkeys(member.axis_label for member in explanations.values())
        name_axes(ax, f"standard deviation of the curve: {list_names(scales, most=3)}", "")
        set_heading(ax, "Importance", "How far each curve moves over the rows of the data")
    return ax


def _effect(explanation: Explanation) -> str:
    whose = "" if explanation.population == "all" else f", {explanation.population}"
    return f"{explanation.estimand.effect!s} effect{whose}"


def draw_interactions(strengths: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Rank pairs of features by Friedman's H², from the table of `interaction_strength`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> from causalviz import plot
    >>> data = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    >>> ax = plot.draw_interactions(cv.interaction_strength(lambda d: d.a * d.b + d.c, data))
    >>> ax.get_yticklabels()[0].get_text()
    'a × b'
    """
    if not {"feature", "feature_2", "h2"} <= set(getattr(strengths, "columns", ())):
        raise CausalvizError("Pass the table that interaction_strength returns.")
    shown = strengths.sort_values("h2", ascending=False).head(MOST_ROWS)
    names = [f"{row.feature} × {row.feature_2}" for row in shown.itertuples()]
    with sheet(ax, *rows_size(names, len(names))) as ax:
        places = range(len(shown))
        texts = [f"{value:.3f}" for value in shown.h2]
        _draw_bars(ax, places, shown.h2, texts, {"edgecolor": MUTED, **_HATCHED})
        name_rows(ax, places, names)
        # Scaled to the largest bar alone, rounding error in an additive model would look strong.
        ax.set_xlim(0, max(ax.get_xlim()[1], 0.1))
        name_axes(ax, "Friedman's H², a share of the pair's variance", "")
        cut = f"The strongest {len(shown)} of {len(strengths)} pairs. "
        note = "Describes the model; not checked against a graph"
        set_heading(ax, "Interaction strength", cut * (len(shown) < len(strengths)) + note)
    return ax


def _draw_bars(
    ax: Axes, places: Sequence[float], sizes: Any, texts: list[str], style: dict[str, Any]
) -> None:
    bars = ax.barh(places, sizes, height=0.68, linewidth=0.9, **style)
    ax.bar_label(bars, texts, padding=4, fontsize=SMALL - 0.5, alpha=0.8)
    ax.set_xlim(0, 1.5 * ax.dataLim.x1 or 1)
    ax.xaxis.set_major_formatter("{x:g}")  # No common factor, which would sit on the axis label.


def _section_title(ax: Axes, place: float, text: str, colour: str) -> None:
    where = ax.get_yaxis_transform()
    ax.text(0.012, place, text, transform=where, va="center", weight="bold", color=colour)
