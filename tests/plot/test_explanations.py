import matplotlib.pyplot as plt
import numpy as np
import pytest

import causalviz as cv
from causalviz.plot.marks import curves_on
from tests.plot.reading import (
    GRAPH,
    INPUTS,
    TRUTH,
    assert_nothing_is_clipped,
    caption,
    explained,
    legend,
    line_named,
    model,
    world,
)


@pytest.fixture
def features():
    return cv.Explanations({"x": explained("x", method="pd"), "m": explained("m")}, "feature")


def test_each_panel_has_its_label_and_all_share_a_scale(features):
    axes = features.plot(truth={"x": TRUTH})
    assert [ax.get_title() for ax in axes] == [member.heading for member in features.values()]
    assert caption(axes[0]) == f"{features['x'].label}."
    assert caption(axes[1]) == "Causal: total effect of m on the model's prediction."
    spans = [np.ptp(ax.get_ylim()) for ax in features.plot()]
    assert spans[0] == pytest.approx(spans[1])
    assert line_named(axes[0], "under this structural model")
    assert_nothing_is_clipped(axes[0].figure)


def test_panels_go_on_the_users_axes(features):
    _, axes = plt.subplots(1, 3, figsize=(12, 4))
    assert list(features.plot(axes)) == list(axes[:2])
    with pytest.raises(cv.CausalvizError, match="2 features need 2 axes"):
        features.plot(axes[0])


@pytest.mark.parametrize(("truth", "message"), [(TRUTH, "its own true"), ({"X": TRUTH}, "'x'")])
def test_panels_need_a_truth_by_feature(features, truth, message):
    with pytest.raises(cv.CausalvizError, match=message):
        features.plot(truth=truth)


def test_each_overlaid_curve_keeps_its_label_and_its_stroke():
    models = {"_right": model, "$half_$": lambda rows: 50 + model(rows) / 2}
    results = cv.compare(models, world(), GRAPH, "m", inputs=INPUTS, outcome="y")
    ax = results.plot()
    assert legend(ax)[:2] == [f"{name} — {member.heading}" for name, member in results.items()]
    assert all(member.label in caption(ax) for member in results.values())
    assert [line.get_linestyle() for line in curves_on(ax)] == ["-", "--"]
    assert len({line.get_marker() for line in curves_on(ax)}) == 2
    assert ax.get_title() == "m, by model · 1 of 2 causal"
    assert_nothing_is_clipped(ax.figure)


def test_groups_are_named_after_their_column():
    ax = explained("m", by="g").plot()
    assert [text.split(" — ")[0] for text in legend(ax)[:2]] == ["g = $lo_$", "g = _hi"]
    assert_nothing_is_clipped(ax.figure)


def test_groups_that_lack_a_level_share_one_axis():
    data = world().assign(f=np.tile(["a", "b", "c"], 200)).query("f != 'a' or g == '_hi'")
    results = cv.explain(lambda d: 1.0 * (d.f == "c"), data, "g -> f", "f", inputs=["f"], by="g")
    ax = results.plot()
    names = {round(t.get_position()[0]): t.get_text() for t in ax.get_xticklabels()}
    for line, member in zip(curves_on(ax), results.values(), strict=True):
        assert [names[round(x)] for x in line.get_xdata()] == list(member.grid.values)
    assert list(names.values()) == ["a", "b", "c"]


def test_a_decomposition_has_a_truth_for_each_part():
    ax = cv.decompose(model, world(), GRAPH, "x", inputs=INPUTS).plot(truth=TRUTH)
    for effect, slope in {"total": 2, "direct": 1, "indirect": 1}.items():
        true = line_named(ax, f"true {effect} effect")
        assert np.polyfit(*true.get_data(), 1)[0] == pytest.approx(slope)
    assert_nothing_is_clipped(ax.figure)


def test_curves_with_no_support_at_all_are_grey_but_keep_their_markers():
    data = world()[["x"]].assign(twin=world().x)
    models = {"first": lambda d: d.x, "second": lambda d: d.twin}
    ax = cv.compare(models, data, "x -> twin", "twin").plot()
    assert_nothing_is_clipped(ax.figure)
    grey = [line for line in ax.lines if "not supported" in line.get_label()]
    assert [line.get_marker() for line in grey] == [line.get_marker() for line in curves_on(ax)]


def test_too_many_panels_are_refused():
    with pytest.raises(cv.CausalvizError, match="the limit is 60"):
        cv.Explanations(dict.fromkeys(range(61), explained("m")), "feature").plot()
