"""Gather what the report shows, and fill in its template."""

from __future__ import annotations

import os
import platform
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from typing import Any

import jinja2
from matplotlib.axes import Axes

from causalviz import __version__, plot
from causalviz.data.progress import with_progress
from causalviz.errors import CausalvizError, list_names
from causalviz.graph import Graph
from causalviz.identify import Verdict
from causalviz.io.saving import require_writable, write_file
from causalviz.plot.axis import FeatureAxis
from causalviz.plot.explanation import summary_of, witness
from causalviz.plot.explanations import curve_name
from causalviz.plot.ranking import importance_size
from causalviz.plot.sheet import WIDTH
from causalviz.report.pictures import Picture, picture
from causalviz.results.axis import write_value
from causalviz.results.collections import Explanations
from causalviz.results.explanation import Explanation
from causalviz.results.withholding import withhold, withhold_groups
from causalviz.thresholds import FEWEST_SHOWN

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "matplotlib")

# Narrower than a paper's figure, so that its type can still be read on a phone.
_CURVE_WIDTH, _CURVE_HEIGHT = 5.0, 2.3
# matplotlib's settings and the warning filters belong to the process. Two threads that each changed
# and restored them would leave one's changes behind.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class Section:
    """One explanation, with its figures."""

    name: str
    explanation: Explanation
    curve: Picture
    lit_graph: Picture | None


@with_progress
def write_report(
    explanations: Explanations,
    path: str | os.PathLike[str],
    *,
    sources: Mapping[str, str] | None = None,
    fewest: int = FEWEST_SHOWN,
) -> None:
    """Write one page that needs no network. A failure leaves an earlier file whole.

    Parameters
    ----------
    explanations : Explanations
    path : str or path
    sources : mapping, optional
        More lines for the part on repeating the analysis, such as the names of files.
    fewest : int
        No level, group or mark is shown that stands for fewer rows.
    """
    if not explanations:
        raise CausalvizError("There are no explanations to report.")
    require_writable(path)
    verdict, groups = (
        next(iter(explanations.values())).verdict,
        withhold_groups(explanations, fewest),
    )
    members = {name: withhold(member, fewest) for name, member in groups.items()}
    bare = {
        name: f"{curve_name(groups, name)} has no curve to show; {'; '.join(member.notes)}."
        for name, member in members.items()
        if len(member.grid) < 2
    }
    members = {name: member for name, member in members.items() if name not in bare}
    shown = replace(groups, members=members, skipped={**groups.skipped, **bare})
    with _DRAWING, warnings.catch_warnings():
        # The reader's browser draws the letters, so a font that is missing here does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        page = _render(shown, verdict, sources or {})
    write_file(path, page)


def _render(explanations: Explanations, verdict: Verdict, sources: Mapping[str, str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("causalviz.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"value": write_value, "number": _number}
    environment.globals |= {"witness": witness}
    draw_graph = partial(plot.draw_graph, verdict.graph, outcome=verdict.outcome)
    return environment.get_template("report.html").render(
        key=explanations.key,
        skipped=explanations.skipped,
        withheld=explanations.withheld,
        verdict=verdict,
        graph=verdict.graph and _graph_picture(draw_graph, verdict.graph),
        overview=_overview(explanations) if explanations else None,
        sections=[_section(explanations, name) for name in explanations],
        facts={**sources, **_facts(explanations)},
    )


def _section(explanations: Explanations, name: Any) -> Section:
    explanation = explanations[name]
    width = FeatureAxis.of(explanation.grid).width - WIDTH + _CURVE_WIDTH
    curve = picture(partial(plot.draw_explanation, explanation), width, _CURVE_HEIGHT)
    lit_graph = None
    if witness(explanation) and explanation.verdict.graph is not None:
        options = summary_of(explanation)
        draw = partial(plot.draw_verdict, explanation.verdict, **options)
        lit_graph = _graph_picture(draw, explanation.verdict, **options)
    return Section(curve_name(explanations, name), explanation, curve, lit_graph)


def _graph_picture(
    draw: Callable[[Axes], object], subject: Graph | Verdict, **options: Any
) -> Picture | None:
    try:
        return picture(draw, *plot.graph_size(subject, **options))
    except CausalvizError:  # Too large to draw. The page still has its text, and each path's.
        return None


def _overview(explanations: Explanations) -> Picture | None:
    """Rank the features, or overlay the curves of one."""
    if len(explanations) == 1:
        return None
    if explanations.key == "feature":
        draw = partial(plot.draw_importance, explanations)
        return picture(draw, *importance_size(explanations))
    return picture(partial(plot.draw_explanations, explanations), WIDTH, _CURVE_HEIGHT)


def _facts(explanations: Explanations) -> dict[str, str]:
    """List what it takes to get the same numbers again."""
    members = list(explanations.values())
    versions = {"causalviz": __version__, "Python": platform.python_version()}
    versions |= {name: metadata.version(name) for name in LIBRARIES}
    inputs = dict.fromkeys(name for member in members for name in member.verdict.inputs)
    return {
        "Model inputs": ", ".join(map(str, inputs)),
        "Rows": list_names(dict.fromkeys(f"{member.n_rows:,}" for member in members)),
        "Seed": list_names(dict.fromkeys(member.seed for member in members)),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }


def _number(value: float) -> str:
    """Write an estimate to three figures, with a true minus sign."""
    if value != value:
        return "unknown"
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"
    return text.replace("-", "−")
