"""Measures of the room that a continuous feature has to move, given other columns."""

from __future__ import annotations

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV

from causalviz.data.encoding import Floats, normal_scores, runs_of
from causalviz.data.sample import Sample
from causalviz.estimators.problem import Problem
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.feature import FeatureModel, Names
from causalviz.nuisance.learner import Learner
from causalviz.nuisance.search import most_telling
from causalviz.thresholds import (
    CHECK_ROWS,
    FEWEST_NEAR,
    FEWEST_ROWS,
    LEAST_VARIANCE_LEFT,
    MODELLED_LEVELS,
    NEAR,
)


def near_rows(values: Floats, points: Floats) -> np.ndarray:
    """Tell which points have sorted values near them, rather than lying in a gap or a far tail."""
    low, high = np.quantile(values, [0.05, 0.95])
    spacing = np.median(np.diff(runs_of(values)[0])) if values[0] < values[-1] else 0.0
    near = max(NEAR * ((high - low) or np.ptp(values)), spacing / 2)
    count = np.searchsorted(values, points + near, "right") - np.searchsorted(values, points - near)
    return (count >= FEWEST_NEAR) & (points >= values[0]) & (points <= values[-1])


def propensity_ratios(problem: Problem, given: Names, points: Floats) -> Floats:
    """Give, rows by points, the generalised propensity (Hirano and Imbens 2004) over its mean.

    The feature's normal scores are taken to be normal about their regression.
    """
    feature, room = problem.feature, problem.positivity.room(given)
    expected = np.where(feature.known, feature.targets[:, 0] - room, feature.expected(given)[:, 0])
    gaps = np.subtract.outer(feature.score_of(points), expected, dtype=np.float32)
    density = np.exp(gaps * gaps * np.float32(-0.5 / np.nanvar(room)))
    return (density / density.mean(axis=1, keepdims=True).clip(1e-30)).T


def determined_mediator(problem: Problem) -> str | None:
    """Name an input that follows from the feature and the rest, but not from the rest alone.

    It cannot stay put while the feature moves, even if no regression can run the rule backwards.
    """
    estimand = problem.estimand
    for name in estimand.caused:
        known = problem.feature.known & ~np.isnan(problem.sample.columns[name])
        rest = tuple(other for other in estimand.given if other != name)
        if _has_noise(problem.sample.some(CHECK_ROWS), name, (*rest, estimand.feature)):
            continue
        sample = problem.sample.rows(problem.sample.draw(CHECK_ROWS, known))
        values, levels = sample.columns[name], None
        distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(distinct) < 2 or len(values) < FEWEST_ROWS / 2:
            continue
        if sample.columns.is_categorical(name) or len(distinct) == 2:
            values, levels = codes.astype(float), np.argsort(-counts)[:MODELLED_LEVELS]
        model = FeatureModel(sample, values, levels)
        left = _unexplained(model, (*rest, estimand.feature))
        # The cheap comparison comes first.
        if all(left < LEAST_VARIANCE_LEFT * _unexplained(model, given) for given in ((), rest)):
            return name
    return None


def _has_noise(sample: Sample, name: str, given: Names) -> bool:
    """Tell, by one fit that features share, whether a column is far from following from others."""
    known = ~np.isnan(sample.columns[name])
    if sample.columns.is_categorical(name) or known.sum() < FEWEST_ROWS:
        return False
    scores = sample.recall(("scores", name), lambda: normal_scores(sample.columns[name]))
    left = scores - Learner(sample, given, known).fit(scores).held_out[1]
    return bool(np.var(left[known]) > 0.3 * np.var(scores[known]))


def _unexplained(model: FeatureModel, given: Names) -> float:
    if model.levels is not None:
        chances = np.transpose([model.propensity(given, k, None, True) for k in model.levels])
        return float(np.mean((model.targets - chances) ** 2))
    left = (model.targets - model.expected(given))[:, :2] / model.targets[:, :2].std(axis=0)
    squares = [*left.T**2]
    if given and left.var(axis=0).min() < 0.2:  # So little may be only the regression's own error.
        squares += _kernel_squares(model.sample, given, model.values / model.values.std())
    # Less the worst tenth, as any regression strays in the tails. The floor is for rounding.
    return min(np.sort(part)[: int(0.9 * len(part))].mean() for part in squares) + 1e-7


def _kernel_squares(sample: Sample, given: Names, target: Floats) -> list[Floats]:
    """Give leave-one-out errors of kernel regressions, which follow any rule in a few columns."""
    lines = Expansion.of(
        sample, most_telling(sample, given, np.arange(len(sample)), target)
    ).lines.clip(-4, 4)
    squares = []
    for sharpness in (0.3, 1.5) if lines.size else ():
        kernel = Nystroem(gamma=sharpness, n_components=min(200, len(lines) // 2), random_state=0)
        ridge = RidgeCV(np.logspace(-6, 0, 4), store_cv_results=True)
        errors = ridge.fit(kernel.fit_transform(lines), target).cv_results_
        squares.append(errors[:, np.median(errors, axis=0).argmin()])
    return squares
