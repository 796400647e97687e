"""A curve together with the verdict on what it means."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError, list_names
from causalviz.estimands import Effect, Estimand, Population
from causalviz.results.axis import write_value
from causalviz.results.band import Floats
from causalviz.results.comparison import Agreement, Comparison
from causalviz.results.condition import FORMAT_VERSION, Condition, condition_lines, remedy_lines
from causalviz.results.contrast import Contrast, contrast_of
from causalviz.results.curve import METHOD_NAMES
from causalviz.results.effect_curve import EffectCurve, PairContrast, Propensities, Room
from causalviz.results.grid import Grid
from causalviz.results.label import is_causal, write_heading, write_label
from causalviz.results.ratio import as_ratio
from causalviz.results.sensitivity import Sensitivity, Strength
from causalviz.results.storing import plain_json, write_state
from causalviz.results.withholding import withhold
from causalviz.thresholds import COMMON_LEVEL, FEWEST_SHOWN

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from causalviz.identify import Verdict


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation:
    """An effect curve, its interval, and whether it may be read causally.

    Attributes
    ----------
    estimand : Estimand
        The effect that the curve shows if it is causal.
    verdict : Verdict
        What the graph says.
    conditions : tuple of Condition
        The graph's conditions, the checks on the data, and what is assumed.
    curve, judged : EffectCurve
        The numbers on the grid that was asked for, and on the one where the label is judged.
    shares, counts : array
        The share and the number of rows at, or nearest to, each value of that second grid.
    source : {"model", "data"}
        Where the curve and its interval come from.
    scope, weighting : str
        The label's words for the class and the group, and for the rows of a local population.
    pairs : mapping
        For a local population of unordered levels, the contrast between any two, by index.
    benchmarks : mapping
        How strong each measured confounder is, as a yardstick for a hidden one.
    model_curve, data_curve : Explanation or None
        With a model and an outcome, the curve of each for the same estimand.
    graph_remedies : tuple of str
        Those of the verdict's remedies that these data do not rule out.
    notes : tuple of str
        Rows left out, unmeasured nodes and the like.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> data = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)), columns=["x", "z"])
    >>> result = cv.explain(lambda d: 2 * d.x + d.z, data, cv.Graph("x; z"), "x")
    >>> result.causal, round(result.contrast(0, 1).estimate, 6)
    (True, 2.0)
    """

    estimand: Estimand
    verdict: Verdict
    conditions: tuple[Condition, ...]
    curve: EffectCurve
    judged: EffectCurve
    shares: Floats
    counts: Floats | None
    source: Literal["model", "data"]
    axis_label: str
    rug: Floats
    n_rows: int
    seed: int
    #: How many rows have the class that is explained, if it is an outcome's.
    class_rows: float = np.inf
    #: The size of an outcome's residuals.
    deviation: float = np.nan
    #: Whether each value's interval is known, but not their covariance.
    pointwise: bool = False
    #: The label as it was stored, or as it was before levels were withheld.
    kept_label: str | None = None
    scope: str = ""
    weighting: str = ""
    pairs: Mapping[tuple[int, int], PairContrast] = field(default_factory=dict)
    overlap: Propensities | Room | None = None
    benchmarks: Mapping[str, Strength] = field(default_factory=dict)
    comparison: Comparison | None = None
    model_curve: Explanation | None = None
    data_curve: Explanation | None = None
    graph_remedies: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def causal(self) -> bool:
        """True only if the effect is identified and no condition fails."""
        return is_causal(self.verdict, self.conditions)

    @property
    def label(self) -> str:
        """The population, effect and range after "Causal", or the reason after "Not causal"."""
        return (
            self.kept_label
            if self.kept_label and self.kept_label.startswith("Causal") == self.causal
            else write_label(self)
        )

    @property
    def heading(self) -> str:
        """The verdict in a few words, such as "Causal · total effect"."""
        return write_heading(self)

    @property
    def feature(self) -> str:
        return self.estimand.feature

    @property
    def grid(self) -> Grid:
        return self.curve.grid

    @property
    def method(self) -> str:
        """The name of the verdict's method, or of a plain one if none is identified."""
        return (
            "difference" if self.estimand.effect is Effect.INDIRECT else self.estimand.method.name
        )

    @property
    def population(self) -> str:
        """One of "all", "local" and "compliers": the rows over which the effect is averaged."""
        return str(self.estimand.population)

    @property
    def model_fit(self) -> Agreement | None:
        """Whether the model's curve "agrees" with the data's, "differs", or we "cannot tell"."""
        return None if self.comparison is None else self.comparison.answer

    @property
    def description(self) -> str:
        """How the curve was made, whatever it means."""
        estimand = self.estimand
        if estimand.effect is Effect.INDIRECT:
            return f"the total effect of {self.feature}, minus its direct effect"
        target = estimand.target if self.source == "data" else "the model's prediction"
        name = METHOD_NAMES["ale" if estimand.accumulates else "pd"].lower()
        text = f"{'adjusted ' * estimand.method.adjusts}{name} of {target} on {self.feature}"
        if estimand.population is Population.LOCAL and self.judged.grid.discrete:
            text = f"overlap-weighted changes in {target} between levels of {self.feature}"
        if estimand.method.design:
            text = (
                f"change in {target} with {self.feature}, by {estimand.method.design} "
                f"({list_names(estimand.through)})"
            )
        if estimand.adjust_for:
            text += f", adjusted for {list_names(estimand.adjust_for, most=30)}"
        return text + "; estimated from the data" * (self.source == "data")

    @property
    def remedies(self) -> tuple[str, ...]:
        """What would earn the label."""
        of_data = [remedy for c in self.conditions if c.failed for remedy in c.remedies]
        return tuple(dict.fromkeys([*self.graph_remedies, *of_data]))

    @property
    def spread(self) -> float:
        """The curve's standard deviation over the rows; over the supported ones if causal."""
        kept = np.isfinite(self.judged.estimate) & (self.judged.supported | (not self.causal))
        curve, shares = self.judged.estimate[kept], self.shares[kept]
        if not shares.any():
            return np.nan
        deviation = curve - np.average(curve, weights=shares)
        return float(np.sqrt(np.average(deviation**2, weights=shares)))

    def contrast(self, a: Any, b: Any, *, measure: str = "difference") -> Contrast:
        """Estimate the change from `a` to `b`, interpolating between grid values.

        `measure` may be "ratio" or "odds-ratio", of the curve at `b` over the curve at `a`.
        """
        difference = contrast_of(self, a, b)
        return difference if measure == "difference" else as_ratio(self, difference, measure)

    @property
    def why_no_bounds(self) -> str | None:
        """The reason, if bounds under a hidden cause would mean nothing for this curve."""
        if self.source == "model":
            return (
                "they bound an estimate from the data, and this curve is a model's. Name an "
                "outcome="
            )
        if self.estimand.effect is Effect.INDIRECT or self.estimand.method.design:
            return "they bound total and direct effects that are found by adjustment"
        excused = self.verdict.conditions if self.verdict.supposed is not None else ()
        failures = [c for c in self.conditions if c.failed and c not in excused]
        return f"more than a hidden cause is wrong: {failures[0].detail}" if failures else None

    def with_bounds(self) -> Explanation:
        """Give the curve from the data, or say why it has no bounds under a hidden cause."""
        result = self.data_curve or self
        if reason := result.why_no_bounds:
            raise CausalvizError(f"There are no bounds under a hidden cause, as {reason}.")
        return result

    def sensitivity(self, a: Any = None, b: Any = None) -> Sensitivity:
        """Bound the change from `a` to `b`, or the main contrast, under a hidden cause."""
        result = self.with_bounds()
        contrast = result.main_contrast() if a is None and b is None else result.contrast(a, b)
        if contrast.sensitivity is None:
            raise CausalvizError(
                f"That change has no bounds under a hidden cause. {contrast.label}."
            )
        return contrast.sensitivity

    def main_contrast(self) -> Contrast:
        """Pick one contrast for a table: between the quartiles, or the outer common levels."""
        grid, supported = self.judged.grid, self.judged.supported
        places = np.flatnonzero(supported) if supported.sum() > 1 else np.arange(len(supported))
        if grid.discrete:  # Rare levels say little, and may have been withheld.
            listed = np.isin(places, grid.bins(self.grid.values))
            places = places[listed] if listed.sum() > 1 else places
            common = min(COMMON_LEVEL, np.sort(self.shares[places])[-2])
            places = places[self.shares[places] >= common]
            first = grid.reference if grid.reference in places else places[0]
            last = places[places != first][-1]
        else:
            below = np.cumsum(self.shares)[places] - self.shares[places] / 2
            first = places[np.abs(below[:-1] - 0.25).argmin()]
            last = places[np.where(places > first, np.abs(below - 0.75), np.inf).argmin()]
        return self.contrast(grid.values[first], grid.values[last])

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each grid value; `causal` is false where it is unsupported."""
        return pd.DataFrame(
            {
                "value": self.grid.values,
                "estimate": self.curve.estimate,
                "lower": self.curve.band.lower,
                "upper": self.curve.band.upper,
                "supported": self.curve.supported,
                "causal": self.curve.supported & self.causal,
                "label": self.label,
            }
        )

    def to_dict(self, *, fewest: int = FEWEST_SHOWN) -> dict[str, Any]:
        """Return plain JSON, without the levels that have under `fewest` rows."""
        return withhold(self, fewest)._record()

    def _record(self) -> dict[str, Any]:
        curve, verdict = self.to_frame().drop(columns="label"), self.verdict.to_dict()
        if self.estimand.effect is Effect.INDIRECT:
            verdict |= {"effect": str(self.estimand.effect), "estimand": str(self.estimand)}
        other = self.model_curve if self.source == "data" else None
        return {
            "version": FORMAT_VERSION,
            "feature": self.feature,
            "causal": self.causal,
            "label": self.label,
            "estimand": str(self.estimand),
            "effect": str(self.estimand.effect),
            "population": self.population,
            "method": self.method,
            "source": self.source,
            "description": self.description,
            "scale": self.axis_label,
            "verdict": verdict,
            "conditions": [condition.to_dict() for condition in self.conditions],
            "remedies": list(self.remedies),
            "notes": list(self.notes),
            "n_rows": self.n_rows,
            "seed": self.seed,
            "curve": {name: [plain_json(v) for v in curve[name].tolist()] for name in curve},
            "model_fit": self.model_fit,
            "model_curve": other and other._record(),
            "data_curve": self.data_curve and self.data_curve._record(),
            "state": write_state(self),
        }

    def plot(
        self, ax: Axes | None = None, *, graph: bool = False, truth: Any = None, hidden: Any = None
    ) -> Axes:
        """Draw the curve between its heading and its label, and return its axes.

        Parameters
        ----------
        ax : Axes, optional
        graph : bool
            Also draw the graph beside it, with any offending path lit.
        truth : DataFrame, optional
            True curves to overlay, as `SCM.effect_curves` returns them.
        hidden : float or str, optional
            Draw the bounds under a hidden cause of this strength, or as strong as this confounder.
        """
        from causalviz import plot

        return plot.draw_explanation(self, ax, graph=graph, truth=truth, hidden=hidden)

    def plot_overlap(self, ax: Axes | None = None) -> Axes:
        """Draw the propensities of the levels, or the room that a continuous feature has left."""
        from causalviz import plot

        return plot.draw_overlap(self, ax)

    def __repr__(self) -> str:
        fixes = [self.graph_remedies, *(c.remedies for c in self.conditions if c.failed)]
        compared = self.comparison if self.source == "data" else None
        lines = [
            f"curve    {self.description}",
            *condition_lines(self.conditions),
            *([f"model    {compared.answer}: {compared.detail}"] if compared else []),
            *self._hidden_lines(),
            *(f"note     {note}" for note in self.notes),
            *remedy_lines(fixes),
        ]
        return "\n  ".join([self.label, *lines])

    def _hidden_lines(self) -> list[str]:
        """Where only a hidden cause withholds the label, say what the estimate would be without."""
        if self.causal or self.why_no_bounds or not (found := self.main_contrast().sensitivity):
            return []
        change = f"from {write_value(found.a)} to {write_value(found.b)} is {found.estimate:.4g}"
        return [f"but      with no hidden cause, the effect {change}. {found.sentence}"]

    def _repr_html_(self) -> str:
        label, _, rest = repr(self).partition("\n")
        return (
            f"<strong>{html.escape(label)}</strong>"
            f'<pre style="white-space: pre-wrap">{html.escape(rest)}</pre>'
        )
