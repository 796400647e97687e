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
    from causalviz.results.explanation import Explanation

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
OUTCOME = "progression"
#: One input whose plain curve misleads, and one that a hidden cause keeps from the label.
REPAIRED, REFUSED = "age", "bmi"

_DATA = "scikit-learn's diabetes data (Efron, Hastie, Johnstone and Tibshirani 2004), unscaled"
_INTRODUCTION = """\
A boosted model predicts how far diabetes progresses in a year, for {rows} patients.
Which of its curves show what would happen to a patient, if that input were different?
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
    results = explain_all(
        model, data.assign(**{OUTCOME: progression}), graph, outcome=OUTCOME, effect="total"
    )
    for name, explanation in results.items():
        say(f"{name}: {explanation.label}")
    say(f"\nFor {REPAIRED}:\n{results[REPAIRED].main_contrast()}\n{_plain(results[REPAIRED])}")
    say(f"\nFor {REFUSED}:\n{results[REFUSED]!r}\n")

    graph.save(folder / "diabetes.dagitty")
    save_figure(graph.plot(), folder / "graph.png")
    _write_figures(results, folder)
    sources = {"Data": _DATA, "Model": " ".join(repr(model).split()), "Effect asked for": "total"}
    write_report(results, folder / "report.html", sources=sources)
    say(f"Wrote the graph and the figures to {folder}. Open {folder / 'report.html'} first.")
    return 0


def _plain(result: Explanation) -> str:
    """Say what the model's plain partial dependence shows for the main contrast."""
    assert result.model_curve is not None
    curve, contrast = result.model_curve.curve, result.main_contrast()
    start, end = curve.grid.interpolation([contrast.a, contrast.b]) @ curve.plain
    return f"  Plain partial dependence shows {end - start:.3g}, as it holds the mediators fixed."


def _write_figures(results: Explanations, folder: Path) -> None:
    from causalviz.plot.explanation import draw_reason
    from causalviz.plot.sheet import new_figure

    for name, explanation in results.items():
        save_figure(explanation.plot(graph=not explanation.causal), folder / f"{name}.png")
    with new_figure(11.6, 2.5) as figure:
        (first, second), (third, fourth) = figure.subplots(2, 2)
        results[REPAIRED].plot(first)
        results[REFUSED].plot(second)
        results[REPAIRED].sensitivity().plot(third)
        draw_reason(results[REFUSED], fourth)
    save_figure(first, folder / "highlights.png")
