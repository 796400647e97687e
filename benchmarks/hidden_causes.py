"""Coverage of the front door and of instruments, and the bounds under a hidden cause.

Run from the repository: python -m benchmarks.hidden_causes [SEEDS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

import causalviz as cv

FRONT = "c -> {x m y}; x -> m -> y; x <-> y"
LATER = "x -> m -> l -> y; x -> y; x <-> l"
IV = "c -> {z x y}; z -> x -> y; x <-> y"


def noise(rng, count):
    return rng.normal(size=(count, 2000))


def front_binary(rng, do=None):
    c, u, a, b, e = noise(rng, 5)
    x = 1 * (0.5 * c + u + a > 0) if do is None else do
    m = 1 * (x + 0.4 * c + b > 0.5)
    return {"c": c, "x": x, "m": m, "y": m * (1 + 0.5 * u + 0.5 * c) + 2 * u + np.sin(2 * c) + e}


def front_continuous(rng, do=None):
    c, u, a, b, e = noise(rng, 5)
    x = 0.4 * c + 0.6 * u + 0.7 * a if do is None else do
    m = np.tanh(x) + 0.3 * c + b
    return {"c": c, "x": x, "m": m, "y": m + 0.3 * m**2 + 0.3 * m * u + 2 * u + c**2 + e}


def front_two_mediators(rng, do=None):
    c, u, a, b, d, e = noise(rng, 6)
    x = np.digitize(0.4 * c + u + a, [-0.6, 0.6]) if do is None else do
    m = 0.4 * x + 0.3 * c + b
    n = 1 * (0.3 * x + 0.5 * m + d > 0.5)
    return {"c": c, "x": x, "m": m, "n": n, "y": m * n + np.abs(m) + 2 * u + c + e}


def front_later_stage(rng, do=None, cut=True):
    u, a, b, d, e = noise(rng, 5)
    x = (1 * (u + a > 0) if cut else 0.5 * u + a) if do is None else do
    m = 0.5 * x + b
    later = m + 0.5 * u + d
    return {"x": x, "m": m, "l": later, "y": later * (1 + 0.3 * x) + x + e}


def lottery(rng, pull=1.5):
    """The effect is larger where c is, and so is the chance of winning."""
    c, u, a, b, e = noise(rng, 5)
    z = 1 * (rng.random(2000) < expit(c))
    never, always = (1 * (pull * won + u + 0.5 * a + 0.3 * c > 0.7) for won in (0, 1))
    x, effect = np.where(z, always, never), 1 + np.tanh(c) + 0.5 * u
    rows = {"c": c, "z": z, "x": x, "y": effect * x + u + np.abs(c) + 0.5 * (b + e)}
    return rows, effect[always > never].mean()


def shifter(rng, pull=0.5):
    c, u, a, b, e = noise(rng, 5)
    z = np.abs(c) + a
    x = pull * z + u + c**2 / 2 + 0.3 * b
    return {"c": c, "z": z, "x": x, "y": 0.5 * x + 2 * u + 2 * np.abs(c) + e}, 0.5


def intervened(world, a, b):
    means = [np.mean([world(np.random.default_rng(s), v)["y"] for s in range(300)]) for v in (a, b)]
    return lambda rng: (world(rng), means[1] - means[0])


def cases():
    def front(world, graph, a, b):
        return intervened(world, a, b), graph, a, b, {}

    instrument = IV, 0, 1, {"method": "instrument"}
    return {
        "front door, two levels": front(front_binary, FRONT, 0, 1),
        "front door, continuous": front(front_continuous, FRONT, -0.6, 0.6),
        "front door, three levels, two mediators": front(
            front_two_mediators, f"{FRONT}; {{x m}} -> n -> y", 0, 2
        ),
        "front door, with a later stage": front(front_later_stage, LATER, 0, 1),
        "the same, continuous": front(
            lambda rng, do=None: front_later_stage(rng, do, False), LATER, -0.7, 0.7
        ),
        "instrument, compliers": (lottery, *instrument),
        "instrument, one slope": (shifter, *instrument),
        "instrument, weak": (lambda rng: shifter(rng, 0.06), *instrument),
    }


def measure(case, seeds):
    """Give the share labelled, the share of intervals that hold the truth, and the mean error."""
    draw, graph, a, b, options = case
    found = []
    for seed in seeds:
        rows, truth = draw(np.random.default_rng(1000 + seed))
        change = cv.explain(None, pd.DataFrame(rows), graph, "x", outcome="y", **options).contrast(
            a, b
        )
        missed = change.lower > truth or change.upper < truth
        found.append((change.causal, not missed, change.estimate - truth))
    labelled, covered, errors = np.transpose(found)
    return labelled.mean(), covered.mean(), np.median(errors)


def main():
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    for name, case in cases().items():
        print("| {} | {:.0%} | {:.0%} | {:+.3f} |".format(name, *measure(case, seeds)), flush=True)


if __name__ == "__main__":
    main()
