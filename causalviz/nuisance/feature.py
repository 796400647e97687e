"""The nuisance models of the feature: what other columns say about the value that it takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from scipy.special import logit

from causalviz.data.encoding import Flags, Floats, normal_scores
from causalviz.data.sample import Sample, effective_rows
from causalviz.nuisance.basis import Expansion
from causalviz.nuisance.groups import Grouping
from causalviz.nuisance.learner import Learner
from causalviz.nuisance.logistic import logistic
from causalviz.nuisance.subgroups import Subgroups
from causalviz.thresholds import LEAST_PROPENSITY_RATIO, MODELLED_LEVELS

Names = tuple[str, ...]
Owner = TypeVar("Owner")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")


def remembered(
    method: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Keep a method's results in its object's `cache`, so that they go when the object does."""

    @wraps(method)
    def recall(self: Any, /, *arguments: Any, **options: Any) -> Result:
        key = (method.__name__, *arguments, *options.items())
        if key not in self.cache:
            self.cache[key] = method(self, *arguments, **options)
        return self.cache[key]

    return recall


@dataclass(frozen=True, eq=False)
class FeatureModel:
    """Cross-fitted regressions of the feature on any set of columns.

    Attributes
    ----------
    values : array
        Each row's place on the axis, or the index of its level; NaN if it lacks the feature.
    levels : array of int, or None
        For a discrete feature, the levels that have enough rows, the commonest first.
    """

    sample: Sample
    values: Floats
    levels: np.ndarray | None
    name: str = ""
    cache: dict[Any, Any] = field(default_factory=dict)

    @property
    def common(self) -> np.ndarray:
        assert self.levels is not None
        return self.levels

    @cached_property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def filled(self) -> Floats:
        return np.nan_to_num(self.values)

    @cached_property
    def targets(self) -> Floats:
        """What is regressed: indicators of the levels; or normal scores, values and squares."""
        if self.levels is not None:
            return 1.0 * (self.values[:, None] == self.levels)
        scores = normal_scores(self.values, self.order)
        return np.array([scores, self.values, scores**2]).T

    def score_of(self, points: Floats) -> Floats:
        """Give the normal score that a continuous feature has at some points."""
        ordered, scores = self.ordered(), self.targets[:, 0][self.order]
        rank, found = np.argsort(points), np.empty(len(points))
        found[rank] = np.interp(points[rank], ordered, scores)  # In order, the search is short.
        return found

    @cached_property
    def order(self) -> np.ndarray:
        """The rows that have the feature, from its least value up, with ties in a random order."""
        return self.sample.order_of(self.values)[: self.known.sum()]

    def ordered(self, rows: Flags | None = None) -> Floats:
        """Sort the feature's values, in all the rows that have it or in some."""
        return self.values[self.order if rows is None else self.order[rows[self.order]]]

    @remembered
    def _fits(self, given: Names) -> Floats:
        # For levels, a row that lacks the feature counts as being at none of them.
        learner, targets = (
            Learner(self.sample, given, self.known if self.levels is None else None),
            self.targets,
        )
        first = learner.fit(targets[:, 0])
        if self._is_binary:
            return np.stack([first.held_out, 1 - first.held_out], axis=1).mT
        fits = [first.held_out]
        if self.levels is not None:
            fits += [learner.fit(target).held_out for target in targets.T[1:MODELLED_LEVELS]]
        elif first.terms or np.nanvar(targets[:, 0] - fits[0][1]) < np.nanvar(targets[:, 0]) / 2:
            fits.append(learner.fit(targets[:, 1], trees=False).held_out)
        if len(fits) < targets.shape[1]:
            fits += [np.array([own, own]) for own in learner.quick(targets[:, len(fits) :]).T]
        return np.stack(fits, axis=1).mT

    @cached_property
    def _is_binary(self) -> bool:
        return self.levels is not None and len(self.levels) == 2 and self.targets.sum(axis=1).all()

    def expected(self, given: Names, trees: bool = True) -> Floats:
        """Predict each column of `targets`."""
        return self._fits(given)[int(trees)]

    def residuals(self, given: Names, trees: bool = True) -> Floats:
        """Give what is left of the normal scores, or of the three commonest levels."""
        count = 1 if self.levels is None else min(3, len(self.levels) - 1)
        return (self.targets - self.expected(given, trees))[:, :count]

    @remembered
    def propensity(self, given: Names, level: int, other: int | None, trees: bool = True) -> Floats:
        """Give each row's chance of `level`: overall, or were it at either that or `other`.

        The regressions' scores are calibrated by a logistic one (Platt 1999). With ten rows for
        each term it takes the columns too, and so finds a plane that separates the levels.
        """
        assert self.levels is not None
        at_level, places = self.values == level, {k: i for i, k in enumerate(self.levels)}
        among = np.full(len(at_level), True) if other is None else at_level | (self.values == other)
        weights = self.sample.weights * among
        share = weights @ at_level / (weights.sum() or 1.0)
        if not given or level not in places or (other is not None and other not in places):
            return np.full(len(weights), share)
        fits = self._fits(given)
        trees = trees and not np.array_equal(*fits)
        if self._is_binary and (level != self.levels[0] or other is not None):
            first = self.propensity(given, self.levels[0], None, trees)
            return first if level == self.levels[0] else 1 - first
        if (key := ("calibrated", given, level, other, trees)) in self.cache:
            return self.cache[key]
        terms = []
        for scores in fits[: 1 + trees]:
            own = scores[:, places[level]]
            rest = 1 - own if other is None else scores[:, places[other]]
            own_least, rest_least = LEAST_PROPENSITY_RATIO * np.abs([own.mean(), rest.mean()])
            ratio = own.clip(own_least) / (own.clip(own_least) + rest.clip(rest_least))
            terms += [(own - rest) / (np.std(own - rest) + 1e-9), logit(ratio)]
        lines = self.lines(given)
        fewer = min(effective_rows(weights * at_level), effective_rows(weights * ~at_level))
        terms += [lines.T] if fewer / self.design_effect >= 10 * lines.shape[1] else []
        return self.cache.setdefault(key, logistic(np.vstack(terms), at_level, weights, 0.01))

    @remembered
    def lines(self, given: Names) -> Floats:
        return Expansion.of(self.sample, given).factors[1:].T

    @cached_property
    def position(self) -> Floats:
        """Each row's normal score among the values."""
        return self.targets[:, 0] if self.levels is None else normal_scores(self.values)

    @remembered
    def subgroups(self, given: Names) -> Subgroups:
        return Subgroups(self.sample, given, self.position)

    @cached_property
    def design_effect(self) -> float:
        """How many rows say as much about the feature as one independent row (Kish 1965)."""
        if self.sample.clusters is None or not self.targets.size:
            return 1.0
        clusters = Grouping(self.sample.clusters[self.known])
        likeness = clusters.likeness(self.targets[self.known, 0])[0]
        return 1 + max(likeness, 0) * clusters.pairs / self.known.sum()
