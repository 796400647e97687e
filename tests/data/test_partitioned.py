import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingRegressor

import causalviz as cv
from causalviz.curves.ale import ale_curves
from causalviz.curves.pd import pd_curves
from causalviz.data import partitioned
from causalviz.data.grid import ale_grid, pd_grid
from causalviz.data.table import as_table
from causalviz.models.predictor import as_predictor
from tests.curves.definitions import correlated, tangled

# Sorted, so that most partitions lack some levels and bins; the first has no weight at all.
DATA = correlated(1200).sort_values("a", ignore_index=True)
DATA["w"] = np.where(DATA.index < 300, 0, DATA.index % 3)
FEATURES = ["a", "count", "dose", "flag", "colour"]


@pytest.fixture(autouse=True)
def _coarse_sketches(monkeypatch):
    monkeypatch.setattr(partitioned, "SKETCH", 32)


@pytest.mark.parametrize(("curves", "grid"), [(pd_curves, pd_grid), (ale_curves, ale_grid)])
def test_grids_and_curves_equal_those_in_memory(curves, grid):
    def compute(data):
        table = as_table(data, weights="w")
        grids = [grid(table, feature) for feature in FEATURES]
        return curves(as_predictor(tangled, table), table, grids)

    for parted, whole in zip(compute(dd.from_pandas(DATA, 4)), compute(DATA), strict=True):
        assert_array_equal(parted.grid.values, whole.grid.values)
        assert_allclose(parted.estimate, whole.estimate, atol=1e-10)
        assert parted.n_rows == whole.n_rows


def test_samples_and_subgroups_equal_those_in_memory():
    tables = [as_table(data, weights="w") for data in (dd.from_pandas(DATA, 4), DATA)]
    parted, whole = (table.where("colour", "blue").sample(50, seed=3) for table in tables)
    pd.testing.assert_frame_equal(parted.frame, whole.frame, check_dtype=False)
    assert_array_equal(parted.weights, whole.weights)


def test_categories_are_the_same_in_every_partition():
    data = dd.from_pandas(DATA, 4).astype({"colour": "category"})
    curve = cv.partial_dependence(lambda rows: rows.colour.cat.codes, data, "colour")
    assert curve.estimate.tolist() == [0, 1, 2]


def test_a_cluster_sums_partitions_and_sends_back_no_rows(monkeypatch):
    numbers, received = DATA[["a", "b", "count"]], []
    model = HistGradientBoostingRegressor(max_iter=10).fit(numbers, tangled(DATA))
    compute = partitioned.PartitionedTable._compute

    def watch(tasks):
        parts = list(compute(tasks))
        received.append(sum(len(part.frame) for part in parts if hasattr(part, "frame")))
        return iter(parts)

    monkeypatch.setattr(partitioned.PartitionedTable, "_compute", staticmethod(watch))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 2}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster):
        for curve_of in (cv.partial_dependence, cv.accumulated_local_effects):
            keys = ["a", ("a", "b")]
            parted = curve_of(model, dd.from_pandas(numbers, 3), keys).to_frame()
            pd.testing.assert_frame_equal(parted, curve_of(model, numbers, keys).to_frame())
    assert 0 < max(received) <= 256


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"individual": True}, "would collect"),
        ({"weights": np.ones(1200)}, "names one of its columns"),
        ({"weights": "a"}, "negative"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(cv.CausalvizError, match=message):
        cv.partial_dependence(tangled, dd.from_pandas(DATA, 2), "b", **options)


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 8)), columns=[*"abcdefgh"])
    rows["h"], rows["c"] = rows.h.abs(), rows.c.where(rows.c < 2)
    folder = tmp_path_factory.mktemp("parquet")
    dd.from_pandas(rows, npartitions=12).to_parquet(folder, write_index=False)
    return rows, folder


def test_parquet_on_a_cluster_gives_the_curves_in_memory(parquet):
    """Dask cuts the files into other partitions for each choice of columns."""
    rows, folder = parquet
    changes = [
        (lambda t: t[t.b > -1], {}),
        (lambda t: t.assign(b=t.b + t.d), {}),
        (lambda t: t.fillna(0), {}),
        (lambda t: t, {"weights": "h"}),
    ]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None):
        for change, options in changes:
            found, expected = (
                cv.partial_dependence(
                    lambda t: t.a * t.b, change(table), "a", inputs=[*"abc"], **options
                )
                for table in (dd.read_parquet(folder), rows)
            )
            assert_allclose(found.estimate, expected.estimate)
        found, expected = (
            cv.explain(None, table[table.b > -1], "b -> a -> d; b -> d", "a", outcome="d")
            for table in (dd.read_parquet(folder), rows)
        )
        assert_allclose(found.curve.estimate, expected.curve.estimate)
