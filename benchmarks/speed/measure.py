"""Clocks, and one row of the table."""

import os
import pickle
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

HEADER = (
    "| name | work | causalviz | first call | against | its cost | ratio | target | gap |\n"
    "|---|---|--:|--:|---|--:|--:|--:|--:|"
)

# Whoever holds a model has imported its library. Importing causalviz is part of a first call.
_FIRST_CALL = """
import pickle, sys, time
name, arguments, options = pickle.load(sys.stdin.buffer)
start = time.process_time()
import causalviz
getattr(causalviz, name)(*arguments, **options)
print(time.process_time() - start)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    result: Any


def timed(
    work: Callable[[], Any], clock: Callable[[], float] = time.process_time, fewest: int = 1
) -> Timing:
    """Take the best of up to five runs, as many as start within two seconds, or the `fewest`."""
    times: list[float] = []
    while len(times) < fewest or (len(times) < 5 and sum(times) < 2):
        start = clock()
        result = work()
        times.append(clock() - start)
    return Timing(min(times), result)


class Call:
    """A call of one of causalviz's functions, which can be made here or in a new process."""

    def __init__(self, name: str, *arguments: Any, **options: Any) -> None:
        self.name, self.arguments, self.options = name, arguments, options

    def __call__(self, **more: Any) -> Any:
        import causalviz

        return getattr(causalviz, self.name)(*self.arguments, **self.options, **more)

    def warm(self) -> Timing:
        self()
        return timed(self)

    def first(self, **environment: str) -> float:
        """Time the call in a new process."""
        done = subprocess.run(
            [sys.executable, "-c", _FIRST_CALL],
            input=pickle.dumps((self.name, self.arguments, self.options)),
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            check=True,
        )
        return float(done.stdout)

    def peak_bytes(self) -> int:
        """Find the most memory that Python, numpy and numba hold for the call at one time."""
        tracemalloc.start()
        try:
            self()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def difference(ours: Any, theirs: Any) -> float:
    """Find the largest gap between two sets of curves, as a share of their range."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    assert ours.shape == theirs.shape, (ours.shape, theirs.shape)
    return float(np.abs(ours - theirs).max() / np.ptp(theirs))


@dataclass(frozen=True)
class Row:
    """One comparison. With `at_most` the ratio is ours to theirs; otherwise it is the speed-up."""

    work: str
    ours: float
    against: str
    theirs: float
    at_least: float | None = None
    at_most: float | None = None
    difference: float | None = None
    tolerance: float = 1e-9
    call: Call | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours if self.at_most is None else self.ours / self.theirs

    @property
    def missed(self) -> bool:
        return not (self.at_least or 0) <= self.ratio <= (self.at_most or np.inf)

    def faults(self) -> Iterator[str]:
        if self.missed:
            yield f"the ratio to {self.against} is {self.ratio:.2f}, which misses its target"
        if self.difference is not None and not self.difference <= self.tolerance:
            yield f"the answer differs from that of {self.against} by {self.difference:.1e}"

    def markdown(self, name: str, *, cold: bool) -> str:
        target = f"≤ {self.at_most:g}" if self.at_most else f"≥ {self.at_least or 0:g}"
        cells = [
            f"`{name}`",
            self.work,
            f"{_short(self.ours)} {self.unit}",
            f"{_short(self.call.first())} s" if cold and self.call else "",
            self.against,
            f"{_short(self.theirs)} {self.unit}",
            f"**{_short(self.ratio)}, missed**" if self.missed else _short(self.ratio),
            target if self.at_least or self.at_most else "",
            "" if self.difference is None else f"{self.difference:.0e}".replace("0e+00", "0"),
        ]
        return f"| {' | '.join(cells)} |"


def _short(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:#.3g}"
