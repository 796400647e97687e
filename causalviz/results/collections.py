"""Several explanations that belong together."""

from __future__ import annotations

import html
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from causalviz.errors import unknown_key
from causalviz.results.condition import FORMAT_VERSION
from causalviz.results.explanation import Explanation
from causalviz.results.sensitivity import Sensitivity
from causalviz.results.storing import plain_json
from causalviz.results.withholding import withhold_groups
from causalviz.thresholds import FEWEST_SHOWN

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Mapping[Any, Explanation]):
    """A mapping to explanations, each with its own label.

    Attributes
    ----------
    key : {"feature", "group", "class", "model", "effect"}
        What the keys are.
    skipped : mapping
        The features that have no curve, such as a constant one, each with the reason.
    withheld : int
        How many groups were too small to be shared.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> data = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)), columns=["x", "z"])
    >>> results = cv.explain_all(lambda d: d.x + 3 * d.z, data, cv.Graph("x; z"))
    >>> list(results.importance().feature)
    ['z', 'x']
    """

    members: Mapping[Any, Explanation]
    key: Literal["feature", "group", "class", "model", "effect"]
    skipped: Mapping[Any, str] = field(default_factory=dict)
    withheld: int = 0

    def __getitem__(self, name: Any) -> Explanation:
        if name not in self.members:
            reason = f" ({self.skipped[name]})" if name in self.skipped else ""
            where = f"these explanations{reason}"
            raise unknown_key(name, self.members, where)
        return self.members[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def to_frame(self) -> pd.DataFrame:
        """Stack every curve, with the key as the first column."""
        frames = [explanation.to_frame() for explanation in self.values()]
        if len({frame["value"].dtype for frame in frames}) > 1:
            frames = [frame.astype({"value": object}) for frame in frames]
        for name, frame in zip(self, frames, strict=True):
            frame.insert(0, self.key, [name] * len(frame))
        return pd.concat(frames, ignore_index=True)

    def summary(self) -> pd.DataFrame:
        """Tabulate each verdict with its main contrast and that contrast's interval."""
        rows = []
        for name, explanation in self.items():
            contrast = explanation.main_contrast()
            rows.append(
                {
                    self.key: name,
                    "causal": explanation.causal,
                    "method": explanation.method,
                    "population": explanation.population,
                    "from": contrast.a,
                    "to": contrast.b,
                    "estimate": contrast.estimate,
                    "lower": contrast.lower,
                    "upper": contrast.upper,
                    **({"model_fit": explanation.model_fit} if explanation.model_fit else {}),
                    **_robustness(contrast.sensitivity),
                    "label": explanation.label,
                }
            )
        table = pd.DataFrame(rows)
        return table[[*table.columns.drop("label"), "label"]]

    def importance(self) -> pd.DataFrame:
        """Rank the curves by their spread, the causal ones first.

        Causal and non-causal spreads have a column each, so that no sort can mix them.
        """
        table = pd.DataFrame(
            {
                self.key: name,
                "causal": e.causal,
                "causal_spread": e.spread if e.causal else np.nan,
                "non_causal_spread": np.nan if e.causal else e.spread,
                "label": e.label,
            }
            for name, e in self.items()
        )
        ranked = table.sort_values(["causal_spread", "non_causal_spread"], ascending=False)
        return ranked.reset_index(drop=True)

    def to_dict(self, *, fewest: int = FEWEST_SHOWN) -> dict[str, Any]:
        """Return plain JSON, without the levels and groups that have under `fewest` rows."""
        shown = withhold_groups(self, fewest)
        members = [{"name": plain_json(n), **e.to_dict(fewest=fewest)} for n, e in shown.items()]
        record = {"version": FORMAT_VERSION, "key": self.key, "explanations": members}
        return record | {"skipped": dict(self.skipped), "withheld": shown.withheld}

    def plot(self, ax: Axes | None = None, *, truth: Any = None) -> Any:
        """Draw a panel for each feature, or the curves of one feature on one pair of axes."""
        from causalviz import plot

        return plot.draw_explanations(self, ax, truth=truth)

    def plot_importance(self, ax: Axes | None = None) -> Axes:
        """Draw the ranking, with causal and non-causal bars apart."""
        from causalviz import plot

        return plot.draw_importance(self, ax)

    def to_html(self, path: str | os.PathLike[str], *, fewest: int = FEWEST_SHOWN) -> None:
        """Write a one-page report, without the levels and groups that have under `fewest` rows."""
        from causalviz import report

        report.write_report(self, path, fewest=fewest)

    def __repr__(self) -> str:
        labels = {name: explanation.label for name, explanation in self.items()}
        labels |= {name: f"No curve: {reason}" for name, reason in self.skipped.items()}
        return "\n".join(f"{name}: {label}" for name, label in labels.items())

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


def _robustness(found: Sensitivity | None) -> dict[str, Any]:
    return {} if found is None else {"robustness": found.robustness, "hidden_cause": found.sentence}


class Decomposition(Explanations):
    """Total, direct and indirect curves that add up.

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    >>> data = pd.DataFrame({"x": x, "m": x + noise})
    >>> list(cv.decompose(lambda d: d.x + d.m, data, cv.Graph("x -> m"), "x"))
    ['total', 'direct', 'indirect']
    """

    @property
    def total(self) -> Explanation:
        return self["total"]

    @property
    def direct(self) -> Explanation:
        return self["direct"]

    @property
    def indirect(self) -> Explanation:
        return self["indirect"]
