"""Columns that are functions of others: checked against the data, and recomputed as those move."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from causalviz.data.casting import like_column
from causalviz.data.encoding import ColumnType
from causalviz.data.lookup import Lookup
from causalviz.data.rows import Rows, Table
from causalviz.dummies import dummy_of
from causalviz.errors import CausalvizError, list_names
from causalviz.results.axis import family_of, write_value
from causalviz.thresholds import DERIVED_ROUNDING, DERIVED_TURNING, FEWEST_ROWS, SAMPLE_ROWS

Function = Callable[[pd.DataFrame], Any]
#: The level of the rows in which no dummy is set.
DROPPED_LEVEL = "other"


@dataclass(frozen=True, eq=False)
class Derivation:
    """How one column follows from its parents."""

    name: str
    parents: tuple[str, ...]
    function: Function

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        rows = frame[list(self.parents)].reset_index(drop=True)
        try:
            values = pd.Series(self.function(rows), name=self.name)
            return values.set_axis(frame.index)
        except CausalvizError:
            raise
        except Exception as error:  # The user's function can raise anything.
            raise CausalvizError(
                f"The function of {self.name} must give a value a row from "
                f"{list_names(self.parents)} alone. {type(error).__name__}: {error}"
            ) from error

    def add_to(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(**{self.name: self(frame)})


def recompute(derivations: Iterable[Derivation], frame: pd.DataFrame) -> pd.DataFrame:
    """Replace each column in turn, in the dtype that it had."""
    frame = frame.copy(deep=False)
    for own in derivations:
        frame[own.name] = like_column(own(frame), frame[own.name]).set_axis(frame.index)
    return frame


def read_option(
    derived: Any, table: Table
) -> tuple[dict[str, tuple[str, ...]], dict[str, Function]]:
    """Split ``derived=`` into each column's parents, and the functions that were given."""
    derived = {} if derived is None else derived
    if not isinstance(derived, Mapping) or not all(
        isinstance(how, str) or callable(how) for how in derived.values()
    ):
        raise CausalvizError(
            "derived= maps each column to a function of a DataFrame, or to its one parent's name."
        )
    functions = {name: how for name, how in derived.items() if callable(how)}
    parents: dict[str, tuple[str, ...]] = {}
    rows = table.sample(100).frame if derived else pd.DataFrame()
    for name, how in derived.items():
        others = rows.drop(columns=name, errors="ignore")
        if isinstance(how, str):
            parents[name] = (how,)
            continue
        rows[name] = Derivation(name, tuple(others), how)(others)
        parents[name] = tuple(c for c in others if _needs(how, others, c, rows[name]))
    return parents, functions


def _needs(function: Function, rows: pd.DataFrame, column: str, values: pd.Series) -> bool:
    try:
        return not pd.Series(function(rows.drop(columns=column))).equals(values)
    except Exception:  # Whatever it raises, it wanted the column.
        return True


def derive(
    table: Table, parents: Mapping[str, Sequence[str]], functions: Mapping[str, Function]
) -> tuple[Table, list[Derivation]]:
    """Check each column against its parents, which come before it, or add it if it is absent."""
    derivations = []
    for name, own in parents.items():
        table.require(own)
        if name in functions:
            _require_row_by_row(Derivation(name, tuple(own), functions[name]), table)
        if name not in table.columns and name in functions:
            derivations.append(Derivation(name, tuple(own), functions[name]))
            table = table.changed(derivations[-1].add_to)
            continue
        table.require([name])
        if name not in functions and len(own) > 1:
            raise CausalvizError(
                f"{name} is derived from {list_names(own)}, and a function of several columns "
                f'cannot be read off the rows. Give it: derived={{"{name}": function}}.'
            )
        rows = telling_sample(table, [*own, name])
        function = functions.get(name) or Lookup.of(rows, own[0], name)
        derivations.append(Derivation(name, tuple(own), function))
        read_off = isinstance(function, Lookup)
        if objection := function.objection() if read_off else _wrong_row(derivations[-1], rows):  # type: ignore[attr-defined]
            kind = "a" if read_off else "that"
            raise CausalvizError(
                f"{name} is not {kind} function of {list_names(own)}: {objection}. Correct its "
                "parents or its function in derived=, or do not mark it derived."
            )
    return table, derivations


def _require_row_by_row(derivation: Derivation, table: Table) -> None:
    """Refuse a function that centres, ranks or bins by the rows at hand: a grid would fool it."""
    rows = table.sample(FEWEST_ROWS).frame[list(derivation.parents)]
    whole = derivation(rows)
    kind = ColumnType.of(whole)
    order = np.argsort(kind.encode(whole), kind="stable")
    for part in filter(len, np.array_split(order, 2)):
        alone, among = kind.encode(derivation(rows.iloc[part])), kind.encode(whole.iloc[part])
        if not np.allclose(alone, among, equal_nan=True):
            raise CausalvizError(
                f"The function of {derivation.name} looks at other rows, as centring, ranking and "
                "qcut do. Write the training data's mean or cut points into it as numbers."
            )


def telling_sample(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Draw rows of some columns, with every level and both ends of the first."""
    keep = partial(_thinned, share=SAMPLE_ROWS / table.n_rows)
    return pd.concat(table.map(keep, names), ignore_index=True)


def _thinned(rows: Rows, share: float) -> pd.DataFrame:
    if share >= 1:
        return rows.frame
    first, kept = rows.frame.iloc[:, 0], np.random.default_rng(0).random(len(rows)) < share
    if family_of(first) == "label":
        return rows.frame[kept | ~first.duplicated()]
    return rows.frame[kept | first.isin([first.min(), first.max()]) & ~first.duplicated()]


def _wrong_row(derivation: Derivation, rows: pd.DataFrame) -> str | None:
    """Show a row that the function misses by more than a file's rounding could explain."""
    rows = rows.dropna(subset=list(derivation.parents))
    computed, kind = derivation(rows), ColumnType.of(rows[derivation.name])
    try:
        found, stored = kind.encode(computed), kind.encode(rows[derivation.name])
    except (TypeError, ValueError):
        return f"it gives values such as {computed.iloc[0]!r}"
    exact = kind.levels is not None or len(np.unique(stored)) <= 2
    gaps = np.where(
        np.isnan(found) & np.isnan(stored), 0, np.nan_to_num(found - stored, nan=np.inf)
    )
    if not gaps.any():
        return None
    if not exact and np.abs(gaps).max() <= DERIVED_TURNING * (spread := np.nanstd(stored)):
        # Rounding neither shifts a column nor stretches it.
        scores = np.nan_to_num(stored - np.nanmean(stored)) / spread
        if max(abs(gaps.mean()), abs(np.mean(gaps * scores))) <= DERIVED_ROUNDING * spread:
            return None
    worst = int(np.abs(gaps).argmax())
    shown = list_names(f"{name} = {write_value(rows[name].iloc[worst])}" for name in rows)
    return f"one row has {shown}, for which it gives {write_value(computed.iloc[worst])}"


def find_dummies(
    table: Table, names: Iterable[str], variables: Sequence[str], others: Iterable[str] = ()
) -> tuple[Table, dict[str, tuple[str, ...]]]:
    """Find the `names` that are dummies of a variable, and add whichever side the table lacks.

    A variable is rebuilt from all of its dummies, those among the `others` too.
    """
    names, levels = list(names), dict[str, dict[str, str]]()
    absent = [variable for variable in variables if variable not in table.columns]
    for name in dict.fromkeys([*(others if absent else ()), *names]):
        if (found := dummy_of(name, variables)) and (name in names or found[0] in absent):
            levels.setdefault(found[0], {})[name] = found[1]
    parents: dict[str, tuple[str, ...]] = {}
    for variable, own in levels.items():
        if variable not in absent and (lacking := own.keys() - {*table.columns}):
            known = {str(level): level for level in table.levels(variable)}
            wanted = {
                name: known[own[name]] for name in own if name in lacking and own[name] in known
            }
            table = table.changed(partial(_with_dummies, variable=variable, levels=wanted))
        if not (own := {name: own[name] for name in own if name in table.columns}):
            continue
        rows = telling_sample(table, [*own] if variable in absent else [variable, *own])
        own = {
            name: own[name] for name in own if rows[name].dropna().isin([0, 1, True, False]).all()
        }
        if variable not in absent:
            own = {n: own[n] for n in own if not Lookup.of(rows, variable, n).objection()}
        elif own.keys().isdisjoint(names) and (rows[[*own]].sum(axis=1) > 1).any():
            continue  # Flags that no one uses need not be dummies.
        elif own:
            table = table.changed(partial(_with_variable, variable=variable, levels=own))
        parents |= dict.fromkeys(own, (variable,))
    return table, parents


def _with_dummies(frame: pd.DataFrame, variable: str, levels: Mapping[str, Any]) -> pd.DataFrame:
    return frame.assign(**{name: frame[variable].isin([level]) for name, level in levels.items()})


def _with_variable(frame: pd.DataFrame, variable: str, levels: Mapping[str, str]) -> pd.DataFrame:
    flags = frame[list(levels)].to_numpy(float, na_value=np.nan)
    if (several := flags.sum(axis=1) > 1).any():
        both = list_names(compress(levels, flags[several.argmax()] == 1))
        raise CausalvizError(
            f"The data lack {variable}, and its dummies cannot stand for it: one row has {both} "
            "all set. Give each its own node in the graph."
        )
    names: list[Any] = list(levels.values())
    if all(name.isdecimal() and name == str(int(name)) for name in names):
        names = list(map(int, names))
    dropped = DROPPED_LEVEL + "'" * (DROPPED_LEVEL in names)
    codes = np.where(
        np.isnan(flags).any(axis=1), -1, np.where(flags.any(axis=1), flags.argmax(axis=1) + 1, 0)
    )
    return frame.assign(**{variable: pd.Categorical.from_codes(codes, [dropped, *names])})
