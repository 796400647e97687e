"""How strong each measured confounder is, as a yardstick for a hidden one.

These are the gains of Cinelli and Hazlett (2020) and of Chernozhukov, Cinelli, Newey, Sharma and
Syrgkanis (2022): what a column adds to the outcome's regression and to the estimator's weights,
over what is still left. One regression on lines and squares gives them for every column at once.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logit

from causalviz.data.encoding import Floats
from causalviz.estimators.problem import Problem
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.groups import Grouping, within
from causalviz.results.sensitivity import Strength
from causalviz.thresholds import CHECK_ROWS


def benchmarks_of(problem: Problem) -> dict[str, Strength]:
    """Measure each column that is adjusted for."""
    estimand, feature, sample = problem.estimand, problem.feature, problem.sample
    if not estimand.adjust_for or problem.target is None or not problem.enough_rows:
        return {}
    rows = sample.draw(CHECK_ROWS, problem.usable)
    absorbed = {
        n: Grouping(sample.columns[n][rows]) for n in problem.positivity.groupings(estimand.given)
    }
    expanded = Expansion.of(sample, names := [n for n in estimand.given if n not in absorbed])
    lines, curved, weights = (
        expanded.stacked("lines")[:, rows],
        expanded.curved,
        sample.weights[rows],
    )
    terms = np.vstack([lines, lines[curved].clip(-4, 4) ** 2]).T
    owners = np.array(names, object)[np.append(expanded.owners, expanded.owners[curved])]
    own = feature.targets[rows, : 2 if feature.levels is None else min(3, len(feature.levels) - 1)]
    design = np.column_stack([own, terms]), np.append([None] * own.shape[1], owners)
    of_outcome = _gains(*design, problem.target.values[rows, None], weights, absorbed)
    of_feature = _gains(
        terms, owners, own[:, -1:] if feature.levels is None else own, weights, absorbed
    )
    if feature.levels is not None and not problem.is_local:
        for name, gain in _weight_gains(problem, rows, terms, owners).items():
            of_feature[name] = max(gain, of_feature[name])
    return {
        n: Strength(of_outcome.get(n, 0.0), of_feature.get(n, 0.0)) for n in estimand.adjust_for
    }


class _Blocks:
    """Least squares, and the part of its fit that each column's terms alone provide."""

    def __init__(self, terms: Floats, owners: np.ndarray, targets: Floats, weights: Floats) -> None:
        weights = weights / weights.sum()
        self.terms, targets = terms - weights @ terms, targets - weights @ targets
        gram = (self.terms.T * weights) @ self.terms
        self.inverse = np.linalg.inv(gram + 1e-8 * np.eye(len(gram)))
        self.slopes = self.inverse @ ((self.terms.T * weights) @ targets)
        self.left = weights @ (targets - self.terms @ self.slopes) ** 2
        self.places = {
            n: np.flatnonzero(owners == n) for n in dict.fromkeys(owners) if n is not None
        }

    def pull(self, name: str) -> Floats:
        at = self.places[name]
        return np.linalg.solve(self.inverse[np.ix_(at, at)], self.slopes[at])


def _gains(
    terms: Floats,
    owners: np.ndarray,
    targets: Floats,
    weights: Floats,
    absorbed: dict[str, Grouping],
) -> dict[str, float]:
    def fitted(groupings: list[Grouping]) -> tuple[_Blocks, Floats, float]:
        fit = _Blocks(
            within(terms, groupings, weights), owners, within(targets, groupings, weights), weights
        )
        free = max(len(terms) - terms.shape[1] - sum(len(g.sizes) for g in groupings), 1)
        return fit, fit.left / free + 1e-300, free

    fit, noise, free = fitted(list(absorbed.values()))
    gains = {}
    for name, at in fit.places.items():  # Less what as many idle terms would gain by chance.
        added = np.sum(fit.slopes[at] * fit.pull(name), axis=0)
        gains[name] = float(np.max(added / noise - len(at))) / free
    for name in absorbed:
        gains[name] = float(
            np.max(fitted([g for n, g in absorbed.items() if n != name])[1] / noise - 1)
        )
    return {name: max(gain, 0.0) for name, gain in gains.items()}


def _weight_gains(
    problem: Problem, rows: np.ndarray, terms: Floats, owners: np.ndarray
) -> dict[str, float]:
    """Compare the inverse propensities with and without each column.

    Without it, the log-odds shrink as under a normal random effect (Zeger, Liang and Albert 1988).
    """
    given, weights = problem.estimand.adjust_for, problem.sample.weights[rows]
    chances = np.transpose(
        [
            problem.positivity.propensity(given, k, None, True)[rows]
            for k in problem.feature.common[:2]
        ]
    )
    fit = _Blocks(terms, owners, odds := logit(chances.clip(max=1 - 1e-6)), weights)
    gains = {}
    for name, at in fit.places.items():
        part = fit.terms @ (fit.inverse[:, at] @ fit.pull(name))
        without = expit((odds - part) / np.sqrt(1 + 0.346 * part.var(axis=0)))
        gains[name] = (
            np.sum(weights @ (1 / chances)) / np.sum(weights @ (1 / without.clip(chances.min())))
            - 1
        )
    return gains
