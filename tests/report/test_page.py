import base64
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import causalviz as cv
from causalviz.results.withholding import withhold
from tests.plot.reading import explained, world


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def pictures(self):
        """Read the words in each image."""
        sources = [attributes["src"] for tag, attributes in self.tags if tag == "img"]
        images = [ElementTree.fromstring(base64.b64decode(src.split(",")[1])) for src in sources]
        return [" ".join("".join(image.itertext()).split()) for image in images]


def test_the_report_is_complete_and_needs_no_network(tmp_path):
    refused, causal = explained("x", method="pd"), explained("m")
    before = dict(plt.rcParams)
    cv.Explanations({"x": refused, "m": causal}, "feature").to_html(tmp_path / "report.html")
    assert (dict(plt.rcParams), plt.get_fignums()) == (before, [])

    page = Page(tmp_path / "report.html")
    details = [condition.detail for condition in (*refused.conditions, *causal.conditions)]
    contrast = causal.main_contrast()
    facts = ["1 of 2", f"{2 * (contrast.b - contrast.a):.3g}", "600", "Seed", pd.__version__]
    for expected in [refused.label, causal.label, *refused.remedies, *details, *facts]:
        assert expected in page.text
    assert page.text.count("(not an effect)") == 1
    ranking, graph, first, lit, second = page.pictures()
    assert "Importance" in ranking
    assert (refused.heading in first, causal.heading in second) == (True, True)
    assert page.text.index("Answers") < page.text.index("The graph is an assumption")
    assert "details" in [tag for tag, _ in page.tags]
    assert ("offending path" in graph, "offending path" in lit) == (False, True)
    links = [a[name] for _, a in page.tags for name in ("src", "href") if name in a]
    assert all(link.startswith(("data:", "#")) for link in links)


def test_names_stay_text(tmp_path):
    name, level = '<script>alert("年齢")</script>', "<i onclick='{{ 7 * 7 }}'>"
    data = pd.DataFrame({name: [level, "a & b"] * 100})
    results = cv.explain_all(lambda d: 1.0 * (d[name] == level), data, cv.Graph(nodes=[name]))
    results.to_html(tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert not {"script", "i"} & {tag for tag, _ in page.tags}
    assert name in page.text
    assert level in page.text
    assert name in page.pictures()[-1]


def test_groups_are_overlaid_and_a_rerun_gives_the_same_bytes(tmp_path):
    for name in ("first.html", "second.html"):
        explained("m", by="g").to_html(tmp_path / name)
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "second.html").read_bytes()
    page = Page(tmp_path / "first.html")
    assert "g = _hi" in page.text
    assert "m, by g" in page.pictures()[0]


def test_a_graph_too_large_to_draw_is_given_as_text(tmp_path):
    graph = cv.Graph(nodes=["x", *(f"n{i}" for i in range(600))])
    cv.explain_all(lambda d: d.x, world()[["x"]], graph).to_html(tmp_path / "report.html")
    text = Page(tmp_path / "report.html").text
    assert "too large to draw" in text
    assert "n599" in text


def test_a_failure_leaves_the_earlier_report(tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr(cv.Explanation, "main_contrast", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        cv.Explanations({"m": explained("m")}, "feature").to_html(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        (path.name, "earlier")
    ]


def test_threads_leave_the_settings_and_the_filters_alone(tmp_path):
    results = cv.Explanations({"m": explained("m")}, "feature")
    with plt.rc_context({"font.size": 13}):
        before = dict(plt.rcParams), list(warnings.filters)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(results.to_html, [tmp_path / f"{k}.html" for k in range(3)]))
        assert (dict(plt.rcParams), warnings.filters) == before


def test_control_characters_leave_the_pictures_valid(tmp_path):
    data = pd.DataFrame({"a\x01b": ["up\x0b", "down\x1b"] * 100, "c": range(200)})
    results = cv.explain_all(lambda rows: 1.0 * rows.c, data, cv.Graph(nodes=list(data)))
    results.to_html(tmp_path / "report.html")
    assert any(
        "a b" in words and "down" in words for words in Page(tmp_path / "report.html").pictures()
    )


def shared(results, path, **options):
    results.to_html(path, **options)
    page = Page(path)
    return page.text + " ".join(page.pictures()), json.dumps(results.to_dict(**options))


@pytest.mark.parametrize("others", [0, 100])
def test_nothing_that_few_rows_share_is_shown(tmp_path, others):
    names = [f"Patient {k}" for k in range(25)] * 6 + ["North", "South"] * others
    data = pd.DataFrame({"name": names, "x": np.random.default_rng(0).normal(size=len(names))})
    results = cv.explain_all(lambda rows: rows.x + rows.name.str.len(), data, "name -> x")
    for text in shared(results, tmp_path / "report.html"):
        assert "Patient" not in text
        assert f"25 of {25 + 2 * bool(others)} levels" in text
    assert all("Patient 7" in text for text in shared(results, tmp_path / "all.html", fewest=1))

    groups = cv.explain(lambda rows: rows.x, data, "name -> x", "x", by="name")
    assert not any("Patient" in text for text in shared(groups, tmp_path / "groups.html"))
    assert groups.to_dict()["withheld"] == 25


@pytest.mark.parametrize("rows", [10, 45, 150])
def test_a_rug_has_a_mark_for_every_fifteen_rows(rows):
    data = pd.DataFrame({"x": np.random.default_rng(0).normal(size=rows)})
    shown = withhold(cv.explain(lambda rows: rows.x, data, "x", "x"), 15)
    between = np.histogram(data.x, [-np.inf, *shown.rug, np.inf])[0]
    assert between.min() >= min(14, rows)
    assert np.isin(shown.grid.values, data.x).sum() <= rows / 15
