"""What an effect is measured on: a model's prediction, or a node of the graph."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from causalviz.data.table import as_table
from causalviz.errors import CausalvizError, unknown_name
from causalviz.models.inputs import resolve_inputs
from causalviz.models.predictor import as_predictor
from causalviz.scm.units import Units


class Target:
    """Gives the target of every unit, in the real world or another."""

    def __init__(
        self,
        units: Units,
        model: Any,
        *,
        inputs: Iterable[str] | None = None,
        outcome: str | None = None,
        response: Any = None,
        scale: Any = "probability",
    ) -> None:
        graph = units.graph
        units.require_fixed_mechanisms()
        self.units, self.outcome, self._level = units, outcome, response
        table = as_table(units.frame(name for name in graph.nodes if name not in graph.latent))
        if outcome is None:
            if model is None or isinstance(model, str):
                raise CausalvizError("Pass a model, or pass None and name a node with outcome=.")
            options = {"inputs": inputs, "response": response, "scale": scale}
            self._predictor = as_predictor(model, table, **options)
            if self._predictor.several:
                raise CausalvizError("A structural model explains one response= at a time.")
            self.inputs, self.axis_label = self._predictor.inputs, self._predictor.axis_label
        else:
            self._check_outcome(outcome, scale)
            self.inputs = resolve_inputs(model, table, inputs, [outcome])
            table.require(self.inputs)
            if outcome in self.inputs:
                raise CausalvizError(f"The outcome {outcome!r} cannot also be an input.")
            self.axis_label = outcome if response is None else f"P({outcome} = {response})"

    def values(self, units: Units | None = None, **changes: Any) -> np.ndarray:
        """Return a number for each unit, its own or others. The changes are `Units.frame`'s."""
        units = units or self.units
        if self.outcome is None:
            return self._predictor.predict(units.frame(self.inputs, **changes))
        column = units.frame([self.outcome], **changes)[self.outcome]
        if column.isna().any():
            raise CausalvizError(
                f"The mechanisms give the outcome {self.outcome!r} missing values."
            )
        return (column if self._level is None else column == self._level).to_numpy(float)

    def _check_outcome(self, outcome: str, scale: Any) -> None:
        if outcome not in self.units.graph:
            raise unknown_name(outcome, self.units.graph.nodes, "the graph")
        if scale != "probability":
            raise CausalvizError("scale= applies to a model's prediction, not to an outcome.")
        column = self.units.frame([outcome])[outcome]
        if self._level is None and column.dtype.kind not in "biuf":
            raise CausalvizError(f"{outcome!r} is not a number: name one level with response=.")
        if self._level is not None and not (column == self._level).any():
            raise unknown_name(self._level, column.unique(), f"the levels of {outcome!r}")
