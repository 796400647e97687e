"""The vertical scale: set by supported curves, while wide bands and guesses run off the axes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import ScalarFormatter
from numpy.typing import NDArray

from causalviz.results.band import Band, Floats

Limits = tuple[float, float]
NO_LIMITS = (-np.inf, np.inf)
# A panel may span this many times the common scale. Past that, a refused one is clipped.
_TALLEST = 3


@contextmanager
def off_the_scale(ax: Axes, off: bool | np.bool_ = True) -> Iterator[None]:
    """Keep what is drawn within from widening the vertical scale."""
    before = ax.dataLim.intervaly.copy()
    yield
    if off:
        ax.dataLim.intervaly = before


def include_band(ax: Axes, x: Floats, band: Band, supported: NDArray[np.bool_]) -> None:
    """Make room for the supported part of a band, up to a little over its usual width."""
    kept = supported & np.isfinite(band.lower) & np.isfinite(band.upper)
    if kept.any():
        centre = band.centre[kept]
        reach = max(np.ptp(centre) / 2, 1.5 * np.median(band.upper[kept] - centre))
        for side in (band.lower[kept], band.upper[kept]):
            heights = side.clip(centre.min() - reach, centre.max() + reach)
            ax.update_datalim(np.column_stack([x[kept], heights]))


def settle_heights(
    *axes: Axes,
    limits: Sequence[Limits] = (NO_LIMITS,),
    causal: Sequence[bool] = (),
    whole: Sequence[bool] = (),
) -> None:
    """Leave room for the rug, and give panels one scale so that their slopes compare.

    The `causal` panels set that scale, and chiefly those that are supported as a `whole`. `limits`
    are the heights that each panel's curve can really take.
    """
    bounds = np.broadcast_to(limits, (len(axes), 2))
    ranges = np.array([ax.dataLim.intervaly for ax in axes]).clip(bounds[:, :1], bounds[:, 1:])
    known = np.isfinite(ranges).all(axis=1) & (ranges[:, 0] <= ranges[:, 1])
    if not known.any():
        return
    ranges[~known] = 0
    spans, size = np.ptp(ranges, axis=1), np.abs(ranges).max()
    common = spans[list(causal)].max(initial=0) if causal else 0.0
    if any(leading := [a and b for a, b in zip(causal, whole, strict=True)]):
        common = max(spans[leading].max(), common / _TALLEST)
    if common <= 1e-9 * size:
        common = np.median(spans[known]) if causal else spans.max()
    if common <= 1e-9 * size:  # A flat curve would be magnified until rounding error filled it.
        common = spans.max() if spans.max() > 1e-9 * size else size / 5 or 1.0
    spans = spans.clip(common, np.where(causal or False, np.inf, _TALLEST * common))
    for ax, middle, span, (low, high) in zip(axes, ranges.mean(axis=1), spans, bounds, strict=True):
        if isinstance(formatter := ax.yaxis.get_major_formatter(), ScalarFormatter):
            formatter.set_useOffset(False)
        if ax.get_autoscaley_on() and len(ax.get_shared_y_axes().get_siblings(ax)) == 1:
            span = min(span, high - low)
            middle = np.clip(middle, low + span / 2, high - span / 2)
            ax.set_ylim(middle - 0.63 * span, middle + 0.55 * span, auto=True)
