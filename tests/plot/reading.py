"""A small world to draw, and ways to read a finished figure."""

from functools import cache

import numpy as np
import pandas as pd
from matplotlib.text import Text

import causalviz as cv
from causalviz.plot.heading import caption_of
from causalviz.plot.marks import curves_on

GRAPH = cv.Graph("c -> {x m y g}; x -> {m y}; m -> y")
INPUTS = ["c", "x", "m"]
VALUES = np.linspace(-3, 3, 25)
TRUTH = pd.DataFrame({"value": VALUES, "total": 2 * VALUES, "direct": VALUES, "indirect": VALUES})


def model(rows):
    return 100 + rows.x + 2 * rows.m + rows.c


@cache
def world():
    c, a, b, noise, coin = np.random.default_rng(0).normal(size=(5, 600))
    x = 0.4 * c + a
    data = pd.DataFrame({"c": c, "x": x, "m": 0.5 * x + 0.3 * c + b})
    return data.assign(y=model(data) + noise, g=np.where(c + 3 * coin > 0, "_hi", "$lo_$"))


@cache
def explained(feature, **options):
    return cv.explain(model, world(), GRAPH, feature, inputs=INPUTS, **options)


def curve(ax):
    [line] = curves_on(ax)
    return line


def line_named(ax, words):
    [line] = [line for line in ax.lines if words in line.get_label()]
    return line


def legend(ax):
    return [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]


def caption(ax):
    return caption_of(ax).get_text()


def words(figure):
    return [" ".join(text.get_text().split()) for text in figure.findobj(Text)]


def assert_nothing_is_clipped(figure):
    figure.canvas.draw()
    for ax in figure.axes:
        for part in (ax.title, ax.xaxis.label, ax.yaxis.label, ax.get_legend(), *ax.texts):
            if part is not None:
                box = part.get_window_extent()
                assert figure.bbox.padded(1).contains(*box.min), part
                assert figure.bbox.padded(1).contains(*box.max), part
