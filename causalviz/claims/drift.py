"""Whether an effect has moved since the baseline: beyond its noise, and by enough to matter."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri

from causalviz.claims.claim import Finding
from causalviz.claims.on_data import contrasts_of
from causalviz.errors import CausalvizError
from causalviz.results.axis import write_value
from causalviz.results.comparison import margin_for
from causalviz.results.contrast import Contrast
from causalviz.results.explanation import Explanation
from causalviz.results.storing import plain_json
from causalviz.thresholds import ALPHA, RETRAINING_NOISE


def effects_of(finding: Finding) -> dict[str, Any]:
    """Record one contrast of each curve, with its standard error from sample to sample."""
    result = finding.result
    assert result is not None
    contrasts = contrasts_of(result, finding.claim.between)
    first = next(iter(contrasts.values()))
    record: dict[str, Any] = {"between": [plain_json(first.a), plain_json(first.b)]}
    for source, own in contrasts.items():
        noise = np.hypot(_error(own), _retraining(result, first) if source == "model" else 0)
        numbers = {
            "estimate": own.estimate,
            "noise": noise,
            "margin": margin_for(own.estimate, result.deviation),
        }
        record[source] = {
            name: plain_json(float(f"{value:.4g}")) for name, value in numbers.items()
        }
    return record


def _error(contrast: Contrast) -> float:
    return (contrast.upper - contrast.lower) / 2 / ndtri(0.975)


def _retraining(result: Explanation, of_data: Contrast) -> float:
    """Gauge how a model's contrast varies as it is retrained, which its own interval ignores.

    It is no surer than the data, and has besides the wiggles by which its curve leaves theirs. With
    no outcome, the wiggles are those about a smooth curve.
    """
    curve = (result.model_curve or result).judged
    kept = curve.supported & np.isfinite(curve.estimate)
    heights, points = curve.estimate[kept], curve.grid.points[kept]
    if result.model_curve is not None:
        return float(
            np.sqrt(_error(of_data) ** 2 + 2 * np.nanvar(heights - result.judged.estimate[kept]))
        )
    wiggles = 0.0
    if not curve.grid.discrete and len(points) > 5:
        wiggles = float(np.var(heights - np.polynomial.Polynomial.fit(points, heights, 3)(points)))
    return float(np.sqrt((RETRAINING_NOISE * result.deviation) ** 2 / result.n_rows + 2 * wiggles))


def moves(finding: Finding, old: dict[str, Any], tests: int) -> Iterator[str]:
    """Read the recorded contrasts again. So many `tests` share the chance of a false alarm."""
    result, span = finding.result, "from {} to {}".format(*map(write_value, old["between"]))
    try:
        contrasts = {} if result is None else contrasts_of(result, old["between"])
    except CausalvizError as error:
        yield f"the effect {span} cannot be read: {error}"
        return
    for source in filter(old.__contains__, ("data", "model")):
        before, whose = old[source], f"the {source}'s effect {span}"
        if source not in contrasts:
            yield f"{whose} is no longer estimated"
            continue
        now = contrasts[source]
        # A model's noise is taken from the record alone, as a model gone wrong would excuse itself.
        noise = np.hypot(before["noise"], max(_error(now), before["noise"] * (source == "model")))
        if not abs(now.estimate - before["estimate"]) <= max(
            ndtri(1 - ALPHA / tests / 2) * noise, before["margin"]
        ):
            yield f"{whose} has moved from {before['estimate']:.4g} to {now.estimate:.4g}"
