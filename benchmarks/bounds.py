"""Bounds under a hidden cause beside DoubleML's, and two studies that others have published.

Run from the repository: python -m benchmarks.bounds
"""

from importlib.metadata import distribution

import doubleml
import numpy as np
import pandas as pd
from causaldata import close_college
from doubleml.utils import DMLDummyClassifier, DMLDummyRegressor
from scipy.special import expit

import causalviz as cv
from causalviz.pipeline.job import Job
from causalviz.pipeline.options import Options
from causalviz.pipeline.stages import estimand_of, identify, pose

GRAPH, STRENGTH = "{a b} -> {x y}; x -> y", 0.05


def both(seed):
    """Give the half-width of our bounds, and of theirs."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, 5000))
    x = 1 * (rng.random(5000) < expit(0.7 * a - 0.4 * b))
    data = pd.DataFrame({"a": a, "b": b, "x": x, "y": x * (1 + a / 2) + np.sin(a) + b + noise})
    ours = cv.explain(None, data, GRAPH, "x", outcome="y").sensitivity(0, 1).bounds(STRENGTH)

    job = Job.of(None, data, GRAPH, Options(outcome="y"))
    problem = pose(job, estimand_of(identify(job, "x")))
    given = problem.estimand.given
    expected = problem.positivity.outcome.expected(given)[:, np.argsort(problem.feature.levels)]
    chance = problem.positivity.propensity(given, 1, None, True)
    predictions = {"ml_g0": expected[:, :1], "ml_g1": expected[:, 1:], "ml_m": chance[:, None]}
    rows = doubleml.DoubleMLData(data, "y", "x")
    peer = doubleml.DoubleMLIRM(rows, DMLDummyRegressor(), DMLDummyClassifier())
    peer.fit(external_predictions={"x": predictions}).sensitivity_analysis(STRENGTH, STRENGTH)
    theirs = [peer.sensitivity_params["theta"][side][0] for side in ("lower", "upper")]
    return np.ptp(ours) / 2, np.ptp(theirs) / 2


def darfur():
    """Ask the question of Cinelli and Hazlett (2020), on the survey of Hazlett (2020)."""
    data = pd.read_csv(distribution("PySensemakr").locate_file("sensemakr/data/darfur.csv"))
    before = ["age", "farmer_dar", "herder_dar", "pastvoted", "hhsize_darfur", "female", "village"]
    graph = cv.Graph.from_tiers([before, "directlyharmed", "peacefactor"])
    result = cv.explain(None, data, graph, "directlyharmed", outcome="peacefactor")
    found = result.sensitivity(0, 1)
    print(result.contrast(0, 1), found.robustness_of_interval, found.bounds(like="female"))


def card():
    """Use a nearby college as an instrument for schooling (Card 1995)."""
    before = "{exper black south married smsa}"
    graph = f"{before} [tier=1]; {before} -> {{nearc4 educ lwage}}; nearc4 -> educ -> lwage"
    question = None, close_college.load_pandas().data, f"{graph}; educ <-> lwage", "educ"
    print(cv.explain(*question, outcome="lwage", method="instrument").contrast(12, 13))


def main():
    darfur()
    card()
    ratios = np.divide(*np.transpose([both(seed) for seed in range(20)]))
    print(f"ours over theirs: {ratios.min():.3f} to {ratios.max():.3f}, mean {ratios.mean():.3f}")


if __name__ == "__main__":
    main()
