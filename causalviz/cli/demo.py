"""``causalviz demo``: the whole job on scikit-learn's diabetes data, with no download."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalviz.cli.explain import save_figure
from causalviz.cli.output import say

if TYPE_CHECKING:
    import pandas as pd

    from causalviz.results.collections import Explanations

# Age, sex and the five measures of the metabolic syndrome. The three columns left out (total
# cholesterol, LDL and the ratio to HDL) are nearly fixed by each other and the other lipids.
COLUMNS = {
    "age": "age",
    "sex": "sex",
    "bmi": "bmi",
    "bp": "blood_pressure",
    "s6": "glucose",
    "s5": "log_triglycerides",
    "s3": "hdl",
}
#: A causal partial dependence, a direct effect and a refusal.
HIGHLIGHTS = ("blood_pressure", "age", "bmi")

_DATA = "scikit-learn's diabetes data (Efron, Hastie, Johnstone and Tibshirani 2004), unscaled"
_INTRODUCTION = """\
A boosted model predicts how far diabetes progresses in a year, for {rows} patients.
What is the direct effect of each input on that prediction? Where an input causes
no other, that is also its total effect.
"""


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="explain a model of the diabetes data, with figures and a report",
        description="Fit a model to scikit-learn's diabetes data and explain it under a graph. "
        "Prints each verdict, and writes figures and a report. Needs no download.",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        default=Path("causalviz-demo"),
        help="the folder to write to (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def load_diabetes() -> tuple[pd.DataFrame, pd.Series]:
    """Return the demo's inputs, in their own units and under readable names, and its target."""
    from sklearn import datasets

    inputs, progression = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return inputs[list(COLUMNS)].rename(columns=COLUMNS), progression


def run(arguments: argparse.Namespace) -> int:
    from sklearn.ensemble import GradientBoostingRegressor

    from causalviz.api import explain_all
    from causalviz.graph import example_graph
    from causalviz.report import write_report

    folder = arguments.out
    folder.mkdir(parents=True, exist_ok=True)
    data, progression = load_diabetes()
    say(_INTRODUCTION.format(rows=len(data)))
    # Shallow trees on half-samples: 442 rows will not bear more.
    model = GradientBoostingRegressor(
        n_estimators=300, learning_rate=0.02, max_depth=2, subsample=0.5, random_state=0
    ).fit(data, progression)
    graph = example_graph("diabetes")
    results = explain_all(model, data, graph, effect="direct")
    for name, explanation in results.items():
        say(f"{name}: {explanation.label}")
    say(f"\nIn full, for {HIGHLIGHTS[-1]}:\n{results[HIGHLIGHTS[-1]]!r}\n")

    graph.save(folder / "diabetes.dagitty")
    save_figure(graph.plot(), folder / "graph.png")
    _write_figures(results, folder)
    sources = {"Data": _DATA, "Model": " ".join(repr(model).split()), "Effect asked for": "direct"}
    write_report(results, folder / "report.html", sources=sources)
    say(f"Wrote the graph and the figures to {folder}. Open {folder / 'report.html'} first.")
    return 0


def _write_figures(results: Explanations, folder: Path) -> None:
    from causalviz.results.collections import Explanations

    for name, explanation in results.items():
        save_figure(explanation.plot(graph=not explanation.causal), folder / f"{name}.png")
    highlights = Explanations({name: results[name] for name in HIGHLIGHTS}, "feature")
    save_figure(highlights.plot(), folder / "highlights.png")
