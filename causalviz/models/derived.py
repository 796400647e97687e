"""A model of variables: the inputs that are derived from them follow when they are set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from causalviz.data.derived import Derivation, derive, find_dummies, read_option, recompute
from causalviz.data.rows import Rows, Source, Table
from causalviz.models.caller import Caller
from causalviz.models.forms import Form
from causalviz.models.inputs import resolve_inputs
from causalviz.models.predictor import Predictor, Settings, as_predictor


@dataclass(frozen=True, eq=False)
class VariablePredictor(Predictor):
    """Takes settings of any column, whether the model takes it, a function of it, or neither."""

    derivations: Sequence[Derivation] = ()

    @classmethod
    def of(cls, predictor: Predictor, derivations: Sequence[Derivation]) -> VariablePredictor:
        needed, kept = set(predictor.inputs), list[Derivation]()
        for own in reversed(derivations):
            if own.name in needed:
                needed.update(own.parents)
                kept.insert(0, own)
        return cls(**vars(predictor), derivations=kept)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        names = self.inputs
        for own in reversed(self.derivations):
            names = tuple(
                n for name in names for n in (own.parents if name == own.name else [name])
            )
        return tuple(dict.fromkeys(names))

    def columns(self, features: Iterable[str] = ()) -> tuple[str, ...]:
        parents = (name for own in self.derivations for name in own.parents)
        return tuple(dict.fromkeys([*self.inputs, *parents, *features]))

    def sums(self, rows: Rows, settings: Settings) -> list[np.ndarray]:
        parts = self._routes(settings)
        found = [Predictor.sums(model, rows, own) for model, own, _ in parts]
        return _in_order(parts, found)

    def sweep(
        self, frame: pd.DataFrame, settings: Settings
    ) -> Iterator[tuple[slice, list[np.ndarray]]]:
        if len(parts := self._routes(settings)) == 1:
            yield from Predictor.sweep(parts[0][0], frame, parts[0][1])
            return
        whole = [
            np.concatenate([part for _, (part,) in self.sweep(frame, [own])], axis=1)
            for own in settings
        ]
        yield slice(0, len(frame)), whole

    def pick(
        self, frame: pd.DataFrame, settings: Settings, picks: Sequence[np.ndarray]
    ) -> list[np.ndarray]:
        parts = self._routes(settings)
        found = [Predictor.pick(m, frame, own, [picks[i] for i in at]) for m, own, at in parts]
        return _in_order(parts, found)

    def _routes(self, settings: Settings) -> list[Route]:
        """Send a setting that fixes all the inputs that it moves to the model's own shortcuts.

        The others are recomputed row by row, in front of the model.
        """
        direct: Route = (self, [], [])
        routes = [direct]
        for place, setting in enumerate(settings):
            whole, moved, following = setting, set(setting.columns), []
            for own in self.derivations:
                if own.name not in moved and not moved.isdisjoint(own.parents):
                    moved.add(own.name)
                    following.append(own)
                    if set(own.parents) <= set(whole.columns):
                        whole = own.add_to(whole)
            taken = [name for name in whole.columns if name in self.inputs]
            if taken and len(moved) == whole.shape[1]:
                direct[1].append(whole[taken] if len(taken) < len(moved) else whole)
                direct[2].append(place)
            else:
                routes.append((self._recomputing(following, setting.columns), [setting], [place]))
        return [route for route in routes if route[2]]

    def _recomputing(self, following: list[Derivation], features: Iterable[str]) -> Predictor:
        outputs = tuple(replace(own, column=at) for at, own in enumerate(self.outputs))
        model = partial(_predict, self.caller, self.inputs, following)
        caller = Caller(model, Form("pandas", Source()), outputs)
        return Predictor(caller, self.columns(features), n_jobs=self.n_jobs)


#: A predictor, the settings that it serves, and their places among all the settings.
Route = tuple[Predictor, list[pd.DataFrame], list[int]]


def _predict(
    caller: Caller, inputs: Sequence[str], following: list[Derivation], frame: pd.DataFrame
) -> np.ndarray:
    return caller(recompute(following, frame)[list(inputs)]).T


def _in_order(routes: list[Route], found: list[list[np.ndarray]]) -> list[np.ndarray]:
    places = [place for *_, own in routes for place in own]
    arrays = [array for own in found for array in own]
    return [arrays[at] for at in np.argsort(places)]


def predictor_of_variables(
    model: Any, table: Table, features: Sequence[Any], derived: Any, **options: Any
) -> tuple[Table, Predictor]:
    """Prepare a model where there is no graph: ``derived=`` and dummies say what follows what."""
    parents, functions = read_option(derived, table)
    inputs = resolve_inputs(model, table, options["inputs"], ())
    untaken = [name for name in features if name not in inputs]
    table, dummies = find_dummies(
        table, [name for name in inputs if name not in parents], untaken, table.columns
    )
    # A derived column that is asked about is set like any other.
    parents = {name: own for name, own in (dummies | parents).items() if name not in features}
    table, derivations = derive(table, parents, functions)
    predictor = as_predictor(model, table, aside=set(table.columns) - set(inputs), **options)
    return table, VariablePredictor.of(predictor, derivations) if derivations else predictor
