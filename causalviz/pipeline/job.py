"""A user's model, data, graph and options, made ready once for any number of features."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from causalviz.checks.independence import IndependenceTester
from causalviz.checks.selection import WeightsTester
from causalviz.data.copies import without_copies
from causalviz.data.encoding import Floats
from causalviz.data.grid import for_feature
from causalviz.data.rows import MemoryTable, Table
from causalviz.data.sample import Sample
from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph import Graph, as_graph
from causalviz.models.derived import VariablePredictor
from causalviz.models.inputs import resolve_inputs
from causalviz.models.outputs import is_several
from causalviz.models.predictor import Predictor, as_predictor
from causalviz.pipeline.options import Options
from causalviz.pipeline.variables import Variables
from causalviz.results.axis import family_of, to_axis
from causalviz.thresholds import SAMPLE_ROWS


def draw_sample(table: Table, graph: Graph, seed: int, outcome: str | None = None) -> Sample:
    """Draw a bounded number of rows, on the graph's measured nodes."""
    measured = {*table.columns} - {*graph.latent}
    rows, names = table.sample(SAMPLE_ROWS, seed), [n for n in graph.nodes if n in measured]
    sample = Sample.of(rows, names, seed, table.source.cluster_column)
    sample = replace(sample, fraction=len(rows) / table.n_rows)
    if (counted := table.source.counted) is None:
        return without_copies(sample, outcome)
    return replace(sample, row_labels=counted)


@dataclass(frozen=True, eq=False)
class Job:
    """All the rows, or those of one group.

    Attributes
    ----------
    graph : Graph
        That of the `variables`.
    all_rows : IndependenceTester
        On the sample of all groups together. It keeps its regressions from feature to feature.
    """

    options: Options
    graph: Graph
    variables: Variables
    table: Table
    sample: Sample
    predictor: Predictor | None
    all_rows: IndependenceTester
    weights: WeightsTester | None
    group: Any = None
    whole: Table | None = None

    @classmethod
    def of(
        cls, model: Any, data: Any, graph: Graph | str, options: Options, feature: object = None
    ) -> Job:
        """Prepare for any variable; and for `feature`, even if it is marked derived."""
        graph, table = as_graph(graph), options.table_of(model, data)
        inputs, predictor, weights = tuple(options.inputs or ()), None, None
        if model is not None:
            aside = {options.outcome, *({table.source.cluster_column} - {*graph.nodes})}
            inputs = resolve_inputs(model, table, options.inputs, aside)
        asked = {
            options.outcome,
            options.by,
            options.instrument,
            feature if isinstance(feature, str) else None,
        }
        match = partial(
            Variables.of,
            graph=graph,
            inputs=inputs,
            derived=options.derived,
            asked=asked,
            recomputed=model is not None,
        )
        variables = match(table)
        table, graph = variables.table, variables.graph
        table.require(name for name in (options.outcome, options.by) if name is not None)
        if model is not None:
            settings = {n: getattr(options, n) for n in ("inputs", "response", "scale", "n_jobs")}
            plain = as_predictor(model, table, aside={*table.columns} - {*inputs}, **settings)
            predictor = VariablePredictor.of(plain, variables.derivations)
            if options.from_data is False and options.outcome and not plain.is_comparable:
                raise CausalvizError(
                    f"The model predicts a {plain.axis_label}, so its curve cannot stand for the "
                    f"effect on {options.outcome}. Leave out outcome= to explain the model."
                )
        sample = draw_sample(table, graph, options.seed, options.outcome)
        if table.weighted:
            whole = match(options.table_of(model, data, weighted=False)).table
            weights = _weights_tester(whole, sample, options)
        tester = IndependenceTester(sample)
        return cls(options, graph, variables, table, sample, predictor, tester, weights)

    def within(self, group: Any) -> Job:
        """Keep the rows at one level of `by`."""
        assert self.options.by is not None
        table = self.table.where(self.options.by, group)
        sample = draw_sample(table, self.graph, self.options.seed, self.options.outcome)
        return replace(self, table=table, sample=sample, group=group, whole=self.table)

    def expect(self, questions: int) -> None:
        """Say how many features will be asked about, so that the model's trees can prepare."""
        if self.predictor and self.predictor.path and isinstance(self.table, MemoryTable):
            self.predictor.path.questions = questions

    def option(self, name: str, feature: str) -> Any:
        return for_feature(getattr(self.options, name), feature, self.table.require)

    @property
    def inputs(self) -> tuple[str, ...] | None:
        """The variables that the model takes, or that were named in its place."""
        names = self.options.inputs if self.predictor is None else self.predictor.inputs
        return None if names is None else self.variables.named(names)

    @property
    def compares(self) -> bool:
        """Whether there is a model's curve to set beside the data's."""
        has_outcome = self.options.outcome is not None
        return has_outcome and self.predictor is not None and self.predictor.is_comparable

    @cached_property
    def causes(self) -> list[str]:
        """The outcome's measured causes, which stand for the inputs if there is no model."""
        outcome = self.options.outcome
        assert outcome is not None
        found = self.graph.ancestors([outcome]) - {
            outcome,
            *self.graph.latent,
            *self.graph.selected,
        }
        return [name for name in self.graph.nodes if name in found]

    @property
    def responses(self) -> list[Any] | None:
        """The classes or outputs, if several were asked for."""
        response = self.options.response
        if self.predictor is not None:
            return [o.response for o in self.predictor.outputs] if self.predictor.several else None
        if self.options.outcome is None or not is_several(response, ()):
            return None
        return self._classes if isinstance(response, str) else list(response)

    @cached_property
    def _classes(self) -> list[Any]:
        assert self.options.outcome is not None
        return (self.whole or self.table).levels(self.options.outcome).tolist()

    @cached_property
    def response(self) -> Any:
        """The class whose probability is the target, or None if the target is a number."""
        outcome, response = self.options.outcome, self.options.response
        if self.predictor is not None and (outcome is None or self.predictor.is_comparable):
            return self.predictor.response if self.predictor.is_classifier else None
        if outcome is None or (
            response is None and not self.sample.columns.is_categorical(outcome)
        ):
            return None
        if response is None and len(self._classes) != 2:
            raise CausalvizError(
                f"The outcome {outcome!r} is not numeric, and has {len(self._classes):,} classes: "
                f"{list_names(map(repr, self._classes))}. Name one as response=."
            )
        if response is not None and response not in self._classes:
            raise unknown_name(response, self._classes, f"the classes of {outcome!r}")
        return self._classes[1] if response is None else response

    def outcome_values(self, frame: pd.DataFrame) -> Floats | None:
        """Give the outcome as a number, or as whether it is the class explained."""
        if (outcome := self.options.outcome) is None:
            return None
        column = frame[outcome]
        if column.isna().all() and self.whole is None:
            raise CausalvizError(f"The outcome {outcome!r} is missing in every row.")
        if self.response is not None:
            values = (column.astype(object) == self.response).astype(float)
            if not values.any() and column.nunique() > 1 and self.response not in self._classes:
                raise CausalvizError(
                    f"The model predicts the class {self.response!r}, which {outcome!r} never "
                    f"is: it has {list_names(map(repr, self._classes))}. "
                    "Code the outcome as it was coded to train the model."
                )
            return values.mask(column.isna()).to_numpy()
        try:
            column = (
                pd.to_numeric(column.astype(object)) if family_of(column) == "label" else column
            )
        except (TypeError, ValueError):
            raise CausalvizError(
                f"The model predicts a number, but the outcome {outcome!r} is not numeric. "
                "Code it as 0 and 1, or pass a classifier."
            ) from None
        numbers = to_axis(column, family_of(column))
        if np.isinf(numbers).any():
            raise CausalvizError(
                f"The outcome {outcome!r} has infinite values, as the logarithm of 0 gives. "
                "Use a scale on which it is finite: leaving those rows out would bias the effect."
            )
        return numbers


def _weights_tester(whole: Table, sample: Sample, options: Options) -> WeightsTester:
    """Sample the unweighted rows: those given no weight at all are the most selected."""
    count, weights = min(whole.n_rows, SAMPLE_ROWS), options.weights
    positions = np.sort(
        np.random.default_rng(sample.seed).choice(whole.n_rows, count, replace=False)
    )
    rows, column = whole.take(positions), weights if isinstance(weights, str) else None
    values = np.asarray(weights)[positions] if column is None else rows.frame[column]
    unweighted = Sample.of(rows, sample.columns.names, sample.seed, whole.source.cluster_column)
    return WeightsTester(unweighted, np.asarray(values, dtype=float), column)
