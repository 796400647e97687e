"""The terms that each column gives a smooth regression: a line, and a cosine series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from causalviz.data.encoding import Encoded, Floats
from causalviz.data.sample import Sample
from causalviz.thresholds import FEWEST_AT_LEVEL, MODELLED_LEVELS, MOST_LEVELS, MOST_WAVES


def levels_with_terms(values: Floats) -> Floats:
    """List the levels that a regression tells apart, the commonest first."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    most = np.clip(np.sum(counts >= FEWEST_AT_LEVEL), MODELLED_LEVELS, MOST_LEVELS)
    return distinct[np.argsort(-counts, kind="stable")][:most]


class Column:
    """Learns a column's scale or levels. A missing value sits at the mean, with its own term."""

    def __init__(self, name: str, values: Floats, categorical: bool) -> None:
        seen = np.sort(values[~np.isnan(values)])
        distinct = int(np.count_nonzero(np.diff(seen))) + bool(len(seen))
        self.name, self.any_missing, self.levels = name, len(seen) < len(values), None
        if categorical or distinct <= 2:
            self.levels = levels_with_terms(values)[int(distinct <= 2) :]
            return
        self.centre, self.scale, self.most_waves = seen.mean(), seen.std(), distinct - 2
        # Halfway between ranks and values: resolution both where rows crowd and in the tails.
        ranks = np.linspace(0.002, 0.998, 33) * (len(seen) - 1)
        self.knots = np.unique([*np.interp(ranks, np.arange(len(seen)), seen), self.centre])
        along = (self.knots - self.knots[0]) / np.ptp(self.knots).clip(1e-300)
        self.places = (np.linspace(0, 1, len(self.knots)) + along) / 2

    def expand(self, values: Floats) -> Part:
        missing = 2.0 * np.isnan(values)[None][: int(self.any_missing)]
        if self.levels is not None:
            return Part(self, np.vstack([2.0 * (values == self.levels[:, None]), missing]), None)
        values = np.where(np.isnan(values), self.centre, values)
        line = (values - self.centre) / self.scale
        return Part(self, np.vstack([line, missing]), np.interp(values, self.knots, self.places))


@dataclass(frozen=True, eq=False)
class Part:
    """One column of some rows, with a row of each array for each term.

    Attributes
    ----------
    lines : array
        The standardised number, or an indicator for each level.
    place : array or None
        For a number, where each row lies from 0 to 1.
    """

    column: Column
    lines: Floats
    place: Floats | None

    def curves(self, waves: int) -> list[Floats]:
        """Give the blocks of terms that each get their own penalty: a square, and some waves."""
        if self.place is None:
            return []
        count = min(waves, self.column.most_waves)
        series = chebvander(np.cos(np.pi * self.place), count).T[1:]
        return [self.lines[:1].clip(-6, 6) ** 2, series / np.arange(1, count + 1)[:, None]]

    @cached_property
    def bins(self) -> np.ndarray:
        """The lines on at most 251 values each, for trees."""
        bins = self.lines.astype(np.uint8 if self.place is None else float)
        if self.place is not None:
            bins[0] = np.round(250 * self.place)
        return bins.astype(np.uint8)

    @cached_property
    def factors(self) -> np.ndarray:
        """The lines, bounded so that their products have no wild values."""
        return self.lines.clip(-4, 4).astype(np.float32)

    @cached_property
    def corners(self) -> np.ndarray:
        """Centred indicators of a number's lowest and highest fifth, or of each level."""
        flags = self.lines > 0
        if self.place is not None:
            low, high = np.quantile(self.place, [0.2, 0.8])
            flags = np.array([self.place <= low, self.place >= high])
        return (flags - flags.mean(axis=1, keepdims=True)).astype(np.float32)

    @cached_property
    def cache(self) -> dict[object, Floats]:
        return {}


@dataclass(frozen=True, eq=False)
class Expansion:
    """Several columns of the same `count` rows."""

    parts: tuple[Part, ...]
    count: int

    @classmethod
    def of(cls, sample: Sample, names: Sequence[str], as_levels: str | None = None) -> Expansion:
        """Expand each column once for the whole sample. One may be taken `as_levels`."""
        parts = []
        for name in names:
            key = "part", name, name == as_levels or sample.columns.is_categorical(name)
            if key not in sample.cache:
                values = sample.columns[name]
                sample.cache[key] = Column(name, values, key[2]).expand(values)
            parts.append(sample.cache[key])
        return cls(tuple(parts), len(sample))

    def anew(self, columns: Encoded) -> Expansion:
        """Expand other rows in the same way."""
        parts = (part.column.expand(columns[part.column.name]) for part in self.parts)
        return Expansion(tuple(parts), len(columns))

    @property
    def waves(self) -> int:
        """How many waves each number gets: fewer where rows are few or columns many."""
        return int(np.clip(min(self.count / 10, 300) / max(len(self.parts), 1), 2, MOST_WAVES))

    def stacked(self, name: str) -> np.ndarray:
        """Stack one array of every part, as terms by rows."""
        blocks = [getattr(part, name) for part in self.parts]
        return np.vstack(blocks) if blocks else np.empty((0, self.count))

    @property
    def lines(self) -> Floats:
        return self.stacked("lines").T

    @property
    def owners(self) -> np.ndarray:
        """The part from which each line comes."""
        return np.repeat(np.arange(len(self.parts)), [len(part.lines) for part in self.parts])

    @property
    def curved(self) -> np.ndarray:
        """Flag the lines that are numbers."""
        flags = ([p.place is not None and not k for k in range(len(p.lines))] for p in self.parts)
        return np.array([flag for own in flags for flag in own], bool)

    @cached_property
    def factors(self) -> np.ndarray:
        """A constant and the bounded lines, as terms by rows."""
        return np.vstack([np.ones(self.count, np.float32), *(part.factors for part in self.parts)])
