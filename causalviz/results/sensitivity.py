"""How far a hidden cause of feature and outcome could move an estimate.

The bias is at most sqrt(c_y c_d / (1 - c_d)) times a scale that the data give (Chernozhukov,
Cinelli, Newey, Sharma and Syrgkanis 2022). c_y is the cause's share of the outcome's residual
variance, and c_d its share of the mean square of the estimator's weights on the rows.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from causalviz.errors import CausalvizError, unknown_name
from causalviz.results.axis import write_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Strength(NamedTuple):
    """A cause's shares of the outcome's residual variance, and of the weights' mean square."""

    outcome: Any
    weights: Any

    @property
    def factor(self) -> Any:
        """The greatest bias, in units of the scale. A share of 1 or more leaves it no limit."""
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = np.divide(self.weights, np.clip(1 - self.weights, 0, None))
            return np.sqrt(np.where(self.outcome > 0, np.minimum(self.outcome, 1) * odds, 0))

    @property
    def worth(self) -> float:
        """The one share, of both, that would allow the same bias."""
        return robustness_value(self.factor)


def robustness_value(factor: float) -> float:
    """Solve c / sqrt(1 - c) = factor (Cinelli and Hazlett 2020)."""
    return float(2 / (1 + np.sqrt(1 + 4 / factor**2))) if factor > 0 else 0.0


def strength_of(
    benchmarks: Mapping[str, Strength], strength: Any, like: Any = None, times: Any = 1
) -> Strength:
    """Read a user's share, pair of shares, or multiple of a measured confounder."""
    strength, like = (
        (None, strength) if isinstance(strength, str) and like is None else (strength, like)
    )
    if (strength is None) == (like is None):
        raise CausalvizError('Give either a strength, such as 0.05, or a confounder: like="age".')
    if not isinstance(times, Real) or not float(times) >= 0:
        raise CausalvizError(f"times= is a number, 0 or more; got {times!r}.")
    if like is not None:
        if like not in benchmarks:
            raise unknown_name(like, benchmarks, "what is adjusted for")
        return Strength(*(times * share for share in benchmarks[like]))
    shares = tuple(strength) if isinstance(strength, tuple | list) else (strength, strength)
    if len(shares) != 2 or not all(
        isinstance(s, Real) and 0 <= float(times) * float(s) < 1 for s in shares
    ):
        raise CausalvizError(f"A strength is a share from 0 to below 1, or two; got {strength!r}.")
    return Strength(*(times * share for share in shares))


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


@dataclass(frozen=True, repr=False)
class Sensitivity:
    """One contrast's bounds under a hidden cause.

    Attributes
    ----------
    estimate, lower, upper : float
        With no hidden cause.
    scale : float
        The root of the mean squared residual times the mean squared weight.
    benchmarks : mapping
        The `Strength` of each measured confounder.
    """

    feature: str
    outcome: str
    a: Any
    b: Any
    estimate: float
    lower: float
    upper: float
    scale: float
    benchmarks: Mapping[str, Strength]

    @property
    def robustness(self) -> float:
        """The least strength, from 0 to 1, at which a hidden cause could erase the estimate."""
        return robustness_value(abs(self.estimate) / (self.scale or 1e-150))

    @property
    def robustness_of_interval(self) -> float:
        """The least at which it could bring the 95% interval to zero."""
        return robustness_value(max(self.lower, -self.upper, 0) / (self.scale or 1e-150))

    @property
    def strongest(self) -> str | None:
        """The measured confounder that would have biased the estimate most."""
        return max(self.benchmarks, key=lambda name: self.benchmarks[name].worth, default=None)

    def bounds(
        self, strength: Any = None, *, like: str | None = None, times: float = 1
    ) -> tuple[float, float]:
        """Bound the estimate under a cause of some strength, or `times` as strong as a column."""
        bias = float(strength_of(self.benchmarks, strength, like, times).factor) * self.scale
        return self.estimate - bias, self.estimate + bias

    @property
    def sentence(self) -> str:
        """Say how strong a hidden cause would have to be, beside the strongest measured one."""
        text = (
            "To erase this, a hidden cause must explain at least "
            f"{percent(self.robustness)} of the "
            f"variance left in {self.outcome}, or of the weights that balance the rows (as "
            "one that "
            f"bars some rows from a value of {self.feature} easily does)"
        )
        if (name := self.strongest) is None:
            return f"{text}."
        others = " given the others" * (len(self.benchmarks) > 1)
        return (
            f"{text}; {name}, the strongest measured confounder, is worth "
            f"{percent(self.benchmarks[name].worth)}{others}."
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the worst estimate for each pair of shares, with the measured confounders marked."""
        from causalviz import plot

        return plot.draw_sensitivity(self, ax)

    def __repr__(self) -> str:
        ranked = sorted(self.benchmarks, key=lambda name: -self.benchmarks[name].worth)
        lines = [
            f"{self.feature} from {write_value(self.a)} to {write_value(self.b)}, on "
            f"{self.outcome}: "
            f"{self.estimate:.4g}, if there is no hidden cause",
            self.sentence,
            f"robustness  {percent(self.robustness)}, and "
            f"{percent(self.robustness_of_interval)} for the interval",
            *("like {}: from {:.4g} to {:.4g}".format(n, *self.bounds(like=n)) for n in ranked[:5]),
        ]
        return "\n  ".join(lines)


def e_value(ratio: float) -> float:
    """Give the least risk ratio, with both feature and outcome, that could explain a ratio away.

    That is the E-value of VanderWeele and Ding (2017).
    """
    ratio = max(ratio, 1 / ratio)
    return float(ratio + np.sqrt(ratio * (ratio - 1)))
