"""Splines and the search for jumps, against scipy and against fitting each jump afresh."""

from itertools import islice

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from causalviz.estimators.jumps import jumps_in
from causalviz.estimators.least_squares import LeastSquares
from causalviz.estimators.splines import Splines


@pytest.mark.parametrize("count", [2, 3, 9, 50])
def test_splines_are_scipys_and_flat_past_their_ends(count):
    values = np.sort(np.random.default_rng(0).lognormal(size=3000))
    knots = (splines := Splines(values)).knots(count)
    peer = CubicSpline(knots, np.eye(count), bc_type="natural")
    assert splines.cubic(count)(values) == pytest.approx(
        peer(values.clip(*knots[[0, -1]])), abs=1e-9
    )


def test_each_jump_is_the_one_that_lowers_the_squares_most():
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(size=400), rng.uniform(0.5, 2, 400)
    y = x + (x > 0.3) - 0.6 * (x > 0.7) + rng.normal(size=400) / 4
    design, order = np.vander(x, 4), np.argsort(x)
    found = jumps_in(LeastSquares(design, weights, None), y, x, order, 400)
    for value, _ in islice(found, 3):
        cuts, root = (x[order][15:385] + x[order][16:386]) / 2, np.sqrt(weights)
        tried = [np.column_stack([design, x > cut]) * root[:, None] for cut in cuts]
        squares = [
            np.sum((y * root - own @ np.linalg.lstsq(own, y * root)[0]) ** 2) for own in tried
        ]
        assert value == pytest.approx(cuts[np.argmin(squares)])
        design = np.column_stack([design, x > value])
