"""The part of a JSON result from which `load` rebuilds its curves: written here, and read here."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalviz.estimands import METHODS, Effect, Estimand, Population, Stage
from causalviz.results.axis import family_of, from_axis
from causalviz.results.band import Band, Floats
from causalviz.results.comparison import Comparison
from causalviz.results.effect_curve import EffectCurve, Misfit, PairContrast, Propensities, Room
from causalviz.results.grid import Grid
from causalviz.results.sensitivity import Strength

if TYPE_CHECKING:
    from causalviz.results.explanation import Explanation

Record = dict[str, Any]
_SETS = ("adjust_for", "held", "caused", "mediators", "not_held")


def plain_json(value: Any) -> Any:
    """Turn one cell into a JSON value: null if it is unknown, text if JSON has no such type."""
    if pd.isna(value) or (isinstance(value, float) and np.isinf(value)):
        return None
    value = value.item() if isinstance(value, np.generic) else value
    return json.loads(json.dumps(value, default=str))


def write_state(result: Explanation) -> Record:
    """Write all that the keys for people leave out."""
    estimand, comparison, picture = result.estimand, result.comparison, result.overlap
    parts = {name: list(getattr(estimand, name)) for name in _SETS}
    parts["stages"] = [[list(stage.nodes), stage.is_set] for stage in estimand.stages]
    return {
        "estimand": {"method": estimand.method.name, "instrument": estimand.instrument, **parts},
        "curve": _write_curve(result.curve),
        "judged": _write_curve(result.judged),
        **{
            name: _numbers(getattr(result, name))
            for name in ("shares", "counts", "rug", "deviation", "class_rows")
        },
        "scope": result.scope,
        "weighting": result.weighting,
        "pairs": [
            [*map(int, step), _write_band(pair.band), bool(pair.supported), pair.weighting]
            for step, pair in result.pairs.items()
        ],
        "overlap": picture
        and {
            name: list(map(plain_json, part)) if name == "levels" else _numbers(part)
            for name, part in asdict(picture).items()
        },
        "benchmarks": {name: _numbers(own) for name, own in result.benchmarks.items()},
        "comparison": comparison
        and [
            comparison.answer,
            comparison.detail,
            _write_band(comparison.gap),
            _numbers(comparison.deviation),
        ],
        "graph_remedies": list(result.graph_remedies),
    }


def read_state(record: Record) -> Record:
    """Give the fields of an explanation that `write_state` wrote."""
    state = record["state"]
    own, comparison, picture = state["estimand"], state["comparison"], state["overlap"]
    if picture:
        kind: Any = Propensities if "levels" in picture else Room
        picture = kind(**{k: tuple(v) if k == "levels" else floats(v) for k, v in picture.items()})
    return {
        "estimand": Estimand(
            record["feature"],
            record["verdict"]["outcome"],
            Effect(record["effect"]),
            METHODS[own["method"]],
            Population(record["population"]),
            **{name: tuple(own[name]) for name in _SETS},
            stages=tuple(Stage(tuple(nodes), is_set) for nodes, is_set in own["stages"]),
            instrument=own["instrument"],
        ),
        **{name: _read_curve(state[name], record["feature"]) for name in ("curve", "judged")},
        **{name: floats(state[name]) for name in ("shares", "counts", "rug", "deviation")},
        "class_rows": state["class_rows"] or np.inf,
        "scope": state["scope"],
        "weighting": state["weighting"],
        "pairs": {
            (a, b): PairContrast(_read_band(band), *rest) for a, b, band, *rest in state["pairs"]
        },
        "overlap": picture,
        "benchmarks": {name: Strength(*own) for name, own in state["benchmarks"].items()},
        "comparison": comparison
        and Comparison(
            comparison[0], comparison[1], _read_band(comparison[2]), floats(comparison[3])
        ),
        "graph_remedies": tuple(state["graph_remedies"]),
    }


def _numbers(values: Any) -> Any:
    if values is None:
        return None
    numbers = np.asarray(values, dtype=float)
    return np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()


def floats(values: Any) -> Any:
    """Read a number or an array of them, in which null is NaN."""
    return np.array(values, dtype=float)[()]


def _write_curve(curve: EffectCurve) -> Record:
    grid, misfit = curve.grid, curve.misfit
    zone = getattr(grid.values, "tz", None)
    return {
        "kind": grid.kind,
        "family": family_of(grid.values),
        "zone": zone and str(zone),
        "values": list(map(plain_json, grid.values)),
        "points": _numbers(grid.points),
        "reference": int(grid.reference),
        "band": _write_band(curve.band),
        "supported": curve.supported.tolist(),
        "plain": _numbers(curve.plain),
        "anchored": curve.anchored,
        "misfit": misfit
        and [_numbers(misfit.points), _numbers(misfit.weights), _write_band(misfit.band)],
    }


def _read_curve(record: Record, feature: str) -> EffectCurve:
    points, family, values = floats(record["points"]), record["family"], pd.Index(record["values"])
    if family in ("date", "span"):
        values = from_axis(points, family, record["zone"])
    elif family == "label" and family_of(values) != "label":
        values = pd.CategoricalIndex(values, categories=values)
    grid = Grid(feature, record["kind"], values, points, record["reference"])
    plain = None if record["plain"] is None else floats(record["plain"])
    if misfit := record["misfit"]:
        misfit = Misfit(floats(misfit[0]), floats(misfit[1]), _read_band(misfit[2]))
    supported = np.array(record["supported"], bool)
    return EffectCurve(
        grid, _read_band(record["band"]), supported, plain, misfit, record["anchored"]
    )


def _write_band(band: Band) -> Record:
    squares = {name: _write_square(getattr(band, name)) for name in ("covariance", "bias")}
    return {name: _numbers(getattr(band, name)) for name in ("centre", "freedom", "lean")} | squares


def _read_band(record: Record) -> Band:
    centre, covariance = floats(record["centre"]), _read_square(record["covariance"])
    if covariance is None:
        covariance = np.full((len(centre),) * 2, np.nan)
    lean = None if record["lean"] is None else floats(record["lean"])
    return Band(centre, covariance, record["freedom"] or np.inf, _read_square(record["bias"]), lean)


def _write_square(matrix: Floats | None) -> Record | None:
    """Write a covariance as its diagonal if it is no more, or else as its few factors."""
    if matrix is None or not np.isfinite(matrix).all():
        return None
    if not np.any(matrix - np.diag(diagonal := np.diag(matrix))):
        return {"diagonal": diagonal.tolist()}
    variances, axes = np.linalg.eigh(matrix)
    kept = variances > 1e-14 * variances.max()
    return {"factors": (axes[:, kept] * np.sqrt(variances[kept])).tolist()}


def _read_square(record: Record | None) -> Floats | None:
    if record is None or "diagonal" in record:
        return None if record is None else np.diag(floats(record["diagonal"]))
    return (factors := floats(record["factors"])) @ factors.T
