"""The keyword arguments that the explaining calls share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

from sklearn.base import BaseEstimator, is_regressor

from causalviz.data.table import Table, as_name, as_names, as_table, with_text_names
from causalviz.errors import CausalvizError, unknown_name
from causalviz.estimands import population_named
from causalviz.models.caller import Scale
from causalviz.models.predictor import input_names


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keyword arguments of `explain`."""

    inputs: Iterable[str] | None = None
    derived: Mapping[str, Any] | None = None
    outcome: str | None = None
    effect: str = "auto"
    method: str = "auto"
    instrument: str | None = None
    population: str = "auto"
    cluster: Any = None
    grid: Any = None
    reference: Any = None
    response: Any = None
    scale: Scale = "probability"
    weights: Any = None
    counts: Any = None
    by: str | None = None
    regressor: Any = None
    from_data: bool | None = None
    n_jobs: int | None = None
    seed: int = 0

    @classmethod
    def of(cls, options: dict[str, Any]) -> Options:
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            raise unknown_name(name, known, "the options")
        return cls(**options)

    def __post_init__(self) -> None:
        if self.inputs is not None:
            object.__setattr__(self, "inputs", tuple(map(as_name, as_names(self.inputs))))
        for option in ("outcome", "by", "instrument"):
            object.__setattr__(self, option, name := as_name(getattr(self, option)))
            if not isinstance(name, str | None):
                raise CausalvizError(
                    f"{option}= is the name of a column, not a {type(name).__name__}. "
                    "Put it in the data, and pass its name."
                )
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise CausalvizError(f"seed= is a whole number, 0 or more; got {self.seed!r}.")
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise CausalvizError(
                f"n_jobs= is a number of workers, or -1 for all; got {self.n_jobs!r}."
            )
        known = isinstance(self.regressor, BaseEstimator) and is_regressor(self.regressor)
        if self.regressor is not None and not known:
            raise CausalvizError(f"regressor= is a scikit-learn regressor; got {self.regressor!r}.")
        if self.counts is not None and not isinstance(self.weights, str | None):
            raise CausalvizError("With counts=, weights= names a column.")
        population_named(self.population)
        if self.from_data and self.outcome is None:
            raise CausalvizError("from_data=True estimates the effect on an outcome: name one.")
        if self.scale == "log-odds" and self.outcome is not None:
            raise CausalvizError(
                "An effect on an outcome is a change in its probability, and averaged log-odds "
                "are not. Leave out scale=, or leave out outcome= to explain the model."
            )

    def table_of(self, model: Any, data: Any, *, weighted: bool = True) -> Table:
        names = input_names(model) if self.inputs is None else self.inputs
        weights = self.weights if weighted else None
        table = as_table(
            data,
            inputs=names,
            weights=weights,
            cluster=self.cluster,
            counts=self.counts,
            outcome=self.outcome,
        )
        return with_text_names(table)
