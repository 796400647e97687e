"""Bare curves: what a model does, with no claim about cause."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError, list_names, unknown_key
from causalviz.results.grid import Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Method = Literal["pd", "ale"]
METHOD_NAMES = {"pd": "Partial dependence", "ale": "Accumulated local effects"}


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """A partial dependence or ALE curve. It never carries a causal label.

    Attributes
    ----------
    grid : Grid
        ``grid.values`` holds the feature's values.
    method : {"pd", "ale"}
    estimate : numpy.ndarray
        One number for each grid value.
    individual : numpy.ndarray or None
        ICE curves, rows by grid values, if they were asked for.
    rows : pandas.DataFrame or None
        The rows behind `individual`, with all their columns.
    axis_label : str
        What is predicted, such as "P(yes)".
    response : object
        The class or output explained, if the model has several.
    n_rows, n_left_out : int
        Rows used, and rows left out because they lack the feature.
    rug : numpy.ndarray
        Quantiles of the feature on the axis of ``grid.points``, or each level's share of rows.
    note : str
        The order in which a model that names no columns was given them.

    Examples
    --------
    >>> import causalviz as cv, pandas as pd
    >>> data = pd.DataFrame({"dose": [0, 1, 2, 2], "age": [30, 40, 50, 60]})
    >>> cv.partial_dependence(lambda rows: rows.dose * rows.age, data, "dose")
    Partial dependence of prediction on dose, from 4 rows
     value  estimate
         0       0.0
         1      45.0
         2      90.0
    """

    grid: Grid
    method: Method
    estimate: np.ndarray
    rug: np.ndarray
    n_rows: int
    n_left_out: int = 0
    axis_label: str = "prediction"
    response: Any = None
    individual: np.ndarray | None = None
    rows: pd.DataFrame | None = None
    note: str = ""

    @property
    def feature(self) -> str:
        return self.grid.feature

    @property
    def centred_individual(self) -> np.ndarray:
        """The ICE curves, each less its value at the start of the grid."""
        if self.individual is None:
            raise CausalvizError("This curve has no individual curves: pass individual=True.")
        return self.individual - self.individual[:, :1]

    def to_frame(self) -> pd.DataFrame:
        """Return the columns `value` and `estimate`."""
        return pd.DataFrame({"value": self.grid.values, "estimate": self.estimate})

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the curve, and return its axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
        **options
            `centred` starts every curve at zero, `colour_by` names a column that colours the
            individual curves, `most` is how many of them are drawn, and `truth` adds known curves.
        """
        from causalviz import plot

        return plot.draw_curve(self, ax, **options)

    def __repr__(self) -> str:
        return summarize(self, str(self.feature))


@dataclass(frozen=True, eq=False, repr=False)
class Surface:
    """Partial dependence or second-order ALE on two features. It never carries a causal label.

    Attributes
    ----------
    grids : tuple of two Grid
    estimate : numpy.ndarray
        Values of the first feature by values of the second.
    empty : numpy.ndarray or None
        For ALE, whether each cell between grid values holds no row. It is one shorter than
        `estimate` each way.
    rugs : tuple of two numpy.ndarray
    method, axis_label, response, n_rows, n_left_out, note
        As for `Curve`.

    Examples
    --------
    >>> import causalviz as cv, pandas as pd
    >>> data = pd.DataFrame({"a": [0, 1, 1], "b": [2, 2, 3]})
    >>> cv.partial_dependence(lambda rows: rows.a * rows.b, data, ("a", "b")).estimate
    array([[0., 0.],
           [2., 3.]])
    """

    grids: tuple[Grid, Grid]
    method: Method
    estimate: np.ndarray
    rugs: tuple[np.ndarray, np.ndarray]
    n_rows: int
    n_left_out: int = 0
    axis_label: str = "prediction"
    response: Any = None
    empty: np.ndarray | None = None
    note: str = ""

    @property
    def features(self) -> tuple[str, str]:
        return self.grids[0].feature, self.grids[1].feature

    def to_frame(self) -> pd.DataFrame:
        """Return the columns `value`, `value_2` and `estimate`; `value_2` changes fastest."""
        first, second = np.indices(self.estimate.shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "value": self.grids[0].values[first],
                "value_2": self.grids[1].values[second],
                "estimate": self.estimate.ravel(),
            }
        )

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the surface, and return its axes."""
        from causalviz import plot

        return plot.draw_surface(self, ax, **options)

    def __repr__(self) -> str:
        return summarize(self, list_names(self.features))


@dataclass(frozen=True, eq=False, repr=False)
class Curves(Mapping[Hashable, Any]):
    """Curves or surfaces by feature, by class, or by (feature, class) when both vary.

    Examples
    --------
    >>> import causalviz as cv, pandas as pd
    >>> data = pd.DataFrame({"a": [0, 1], "b": [2, 4]})
    >>> cv.partial_dependence(lambda rows: rows.a * rows.b, data, ["a", "b"]).to_frame()
      feature  value  estimate
    0       a      0       0.0
    1       a      1       3.0
    2       b      2       1.0
    3       b      4       2.0
    """

    members: Mapping[Hashable, Curve | Surface]
    by_response: bool = False

    def __getitem__(self, key: Hashable) -> Any:
        if key not in self.members:
            raise unknown_key(key, self.members, "these curves")
        return self.members[key]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def to_frame(self) -> pd.DataFrame:
        """Stack the members' frames, with `feature` and, if classes vary, `response`."""
        frames = []
        for member in self.members.values():
            features = member.features if isinstance(member, Surface) else (member.feature,)
            names = dict(zip(("feature", "feature_2"), features, strict=False))
            if self.by_response:
                names["response"] = member.response
            frame = member.to_frame()
            frames.append(frame.assign(**names)[[*names, *frame]])
        return pd.concat(frames, ignore_index=True)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw a panel for each feature, and return the axes."""
        from causalviz import plot

        return plot.draw_curves(self, ax, **options)

    def __repr__(self) -> str:
        return f"Curves for {list_names(map(repr, self))}"


def summarize(result: Curve | Surface, features: str) -> str:
    """Write a heading, with the rows used and left out, over the first and last values."""
    heading = (
        f"{METHOD_NAMES[result.method]} of {result.axis_label} on {features}, "
        f"from {result.n_rows:,} rows"
    )
    if result.n_left_out:
        heading += f" ({result.n_left_out:,} left out for a missing value)"
    heading += f"; {result.note}" * bool(result.note)
    return f"{heading}\n{result.to_frame().to_string(index=False, max_rows=10)}"
