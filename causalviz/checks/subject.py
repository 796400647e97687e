"""What the checks are given, and the remedies that they may propose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from causalviz.checks.independence import IndependenceTester
from causalviz.checks.selection import WeightsTester
from causalviz.data.encoding import Flags
from causalviz.estimators.estimate import Estimate
from causalviz.estimators.problem import Problem
from causalviz.identify import Verdict
from causalviz.results.condition import Condition


class Trial(str):
    """A remedy that is offered only if the call, with these `changes`, then gets its label."""

    changes: dict[str, Any]

    def __new__(cls, text: str, **changes: Any) -> Self:
        trial = super().__new__(cls, text)
        trial.changes = changes
        return trial


class Hint(str):
    """A remedy that cannot be tried, and that is offered even beside those that worked."""


@dataclass(frozen=True, eq=False)
class Support:
    """The values of the grid that the data support, and the `overlap` condition that follows."""

    supported: Flags
    condition: Condition


@dataclass(frozen=True, eq=False)
class Subject:
    """One question, with its population settled.

    Attributes
    ----------
    compared : Problem
        The comparison between rows on which the interval rests: the problem, or its instrument's.
    all_rows : IndependenceTester
        On the whole sample, of which the problem may have one group.
    estimate_of, support_of : callables
        Solve another problem. The first gives None if there is neither a model nor an outcome.
    """

    verdict: Verdict
    problem: Problem
    compared: Problem
    support: Support
    all_rows: IndependenceTester
    weights: WeightsTester | None
    estimate_of: Callable[[Problem], Estimate | None]
    support_of: Callable[[Problem], Support]

    @cached_property
    def estimate(self) -> Estimate | None:
        return self.estimate_of(self.problem)
