import io
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates
from matplotlib.colors import same_color

import causalviz as cv
from causalviz.plot.style import UNSUPPORTED
from tests.plot.reading import (
    TRUTH,
    assert_nothing_is_clipped,
    caption,
    curve,
    explained,
    legend,
    line_named,
    words,
)


def test_the_figure_holds_label_description_axes_rug_and_numbers(monkeypatch):
    monkeypatch.setattr(plt, "show", pytest.fail)
    before, result = dict(plt.rcParams), explained("m")
    ax = result.plot()
    assert ax.get_title() == "Causal · total effect on the model"
    method = "Partial dependence of the model's prediction on m, adjusted for c and x"
    assert caption(ax) == f"{result.label}.\n{method}."
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("m", "prediction")
    frame = result.to_frame()
    np.testing.assert_allclose(curve(ax).get_xdata(), frame.value)
    np.testing.assert_allclose(curve(ax).get_ydata(), frame.estimate.where(frame.supported))
    assert len(ax.collections[-1].get_segments()) > 50
    assert dict(plt.rcParams) == before
    assert_nothing_is_clipped(ax.figure)


def test_line_style_and_colour_both_tell_causal_from_not():
    causal, refused = explained("m"), explained("x", method="pd")
    assert (causal.causal, refused.causal) == (True, False)
    solid, dashed = curve(causal.plot()), curve(refused.plot())
    assert (solid.get_linestyle(), dashed.get_linestyle()) == ("-", "--")
    assert solid.get_color() != dashed.get_color()


def test_unsupported_values_are_grey_and_never_solid():
    ax = explained("m", grid=(-9.0, -8.0, 0.0, 0.5, 8.0, 9.0)).plot()
    assert list(np.isfinite(curve(ax).get_ydata())) == [False, False, True, True, False, False]
    grey = line_named(ax, "not supported")
    assert same_color(grey.get_color(), UNSUPPORTED)
    assert grey.get_linestyle() == "--"
    assert [(p.get_x(), p.get_x() + p.get_width()) for p in ax.patches] == [(-9, 0), (0.5, 9)]


def test_a_lone_supported_value_is_still_visible():
    line = curve(explained("m", grid=(-9.0, 0.0, 9.0)).plot())
    assert line.get_marker() == "o"
    assert list(line.get_markevery()) == [False, True, False]


def test_with_an_outcome_the_models_curve_is_drawn_beside_the_datas():
    result = explained("m", outcome="y")
    ax = result.plot()
    assert "the model's own curve" in legend(ax)
    assert caption(ax).endswith("Model fit: agrees.")
    assert "the estimate from the data" in legend(ax)
    assert np.polyfit(*line_named(ax, "the model's own").get_data(), 1)[0] == pytest.approx(2)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    kept = result.to_frame().query("supported")
    assert (heights.min(), heights.max()) == pytest.approx((kept.lower.min(), kept.upper.max()))


def test_a_repaired_curve_has_the_plain_one_behind_it():
    ax = explained("x", effect="total").plot()
    plain = line_named(ax, "plain partial dependence")
    assert np.polyfit(*plain.get_data(), 1)[0] == pytest.approx(1)
    assert plain.get_zorder() < curve(ax).get_zorder()


@pytest.mark.parametrize(
    ("options", "truth", "effect", "slope"),
    [
        ({"method": "pd"}, TRUTH, "total", 2),
        ({"effect": "direct"}, TRUTH, "direct", 1),
        ({"method": "pd"}, TRUTH[["value", "direct"]], "direct", 1),
    ],
)
def test_truth_is_the_matching_effect_at_the_curves_level(options, truth, effect, slope):
    ax = explained("x", **options).plot(truth=truth)
    true = line_named(ax, f"true {effect} effect, under this structural model")
    assert np.polyfit(*true.get_data(), 1)[0] == pytest.approx(slope)
    x, y = curve(ax).get_data()
    assert np.nanmean(y - np.interp(x, *true.get_data(), np.nan, np.nan)) == pytest.approx(0)


@pytest.mark.parametrize(
    ("truth", "message"),
    [([1, 2], "must be a DataFrame"), (TRUTH.assign(value=TRUTH.value + 99), "another feature")],
)
def test_a_wrong_truth_is_named_and_leaves_no_figure(truth, message):
    with pytest.raises(cv.CausalvizError, match=message):
        explained("m").plot(truth=truth)
    assert not plt.get_fignums()


@pytest.mark.parametrize("given", [False, True])
def test_the_graph_goes_beside_the_curve_with_its_path(given):
    ax = plt.subplots(figsize=(10, 4))[1] if given else None
    ax = explained("x", method="pd").plot(ax, graph=True)
    _, beside = ax.figure.axes
    assert "back-door fails on x -> m -> prediction" in words(beside)
    assert "offending path" in legend(beside)
    assert_nothing_is_clipped(ax.figure)
    assert ax.get_position().x1 < beside.get_position().x0


@pytest.mark.parametrize("layout", [None, "constrained", "tight"])
def test_headings_fit_the_users_own_subplots(layout):
    figure, axes = plt.subplots(2, 2, figsize=(8, 7), layout=layout)
    for ax in axes.flat:
        assert explained("x", effect="direct").plot(ax) is ax
    assert_nothing_is_clipped(figure)
    boxes = [ax.get_tightbbox() for ax in axes.flat]
    assert not axes[0, 0].title.get_window_extent().overlaps(axes[0, 1].get_window_extent())
    assert boxes[0].y0 >= boxes[2].y1


def test_a_second_curve_cannot_borrow_the_first_ones_label():
    refused, causal = explained("x", method="pd"), explained("x", effect="total")
    ax = causal.plot(refused.plot())
    assert not ax.get_title().startswith("Causal")
    assert legend(ax)[:2] == [refused.label, causal.label]


def test_a_figure_can_be_retitled_and_pickled():
    ax = explained("m").plot()
    ax.set_title("Figure 2")
    figure = pickle.loads(pickle.dumps(ax.figure))
    assert_nothing_is_clipped(figure)
    assert figure.axes[0].get_title() == "Figure 2"


def explain_column(column, name="f"):
    data = pd.DataFrame({name: column})
    return cv.explain(lambda d: np.ones(len(d)), data, cv.Graph(nodes=[name]), name)


def test_names_are_drawn_as_typed():
    levels = ["$x_$", "_under", r"50\% <b>"]
    ax = explain_column(levels * 50, "a_$b_$").plot(graph=True)
    image = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(image, format="svg")
    for typed in [">a_$b_$<", ">$x_$<", ">_under<", r">50\% &lt;b&gt;<"]:
        assert typed in image.getvalue()


def test_unordered_levels_are_not_joined_and_ordered_ones_keep_their_order():
    sizes = ["small", "medium", "large"]
    assert curve(explain_column(sizes * 50).plot()).get_linestyle() == "None"
    ax = explain_column(pd.Categorical(sizes * 50, sizes, ordered=True)).plot()
    assert [label.get_text() for label in ax.get_xticklabels()] == sizes
    assert curve(ax).get_linestyle() == "-"


@pytest.mark.parametrize("count", [40, 150])
def test_the_names_of_many_levels_do_not_collide(count):
    ax = explain_column([f"county {i:03}" for i in range(count)] * 16).plot()
    assert_nothing_is_clipped(ax.figure)
    labels = ax.get_xticklabels()
    assert len(labels) >= 40
    assert np.diff([label.get_window_extent().x0 for label in labels]).min() > 9 * 100 / 72


def test_dates_and_their_rug_are_on_a_date_axis():
    ax = explain_column(pd.date_range("2020-01-01", periods=800, tz="Asia/Tokyo")).plot()
    assert [dates.num2date(end).year for end in ax.dataLim.intervalx] == [2020, 2022]
    assert "2021" in [label.get_text() for label in ax.get_xticklabels()]
    assert len(ax.collections[-1].get_segments()) > 50


def test_durations_get_a_unit():
    ax = explain_column(pd.to_timedelta(np.arange(600), "min")).plot()
    assert ax.get_xlabel() == "f (hours)"
    assert ax.dataLim.x1 == pytest.approx(9.5, abs=0.05)


def test_a_flat_curve_is_not_magnified():
    assert np.ptp(explain_column(np.arange(200.0)).plot().get_ylim()) > 0.1
