"""``causalviz explain``: a report, a figure or JSON from a graph, a table and a model."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalviz.cli.output import say
from causalviz.cli.question import add_cluster, add_loading, add_reading, reading_from, split_names
from causalviz.errors import CausalvizError, list_names
from causalviz.estimands import METHODS, Population
from causalviz.io.saving import FIGURES, require_writable, write_figure, write_file
from causalviz.thresholds import FEWEST_SHOWN

if TYPE_CHECKING:
    from causalviz.graph import Graph
    from causalviz.results.collections import Explanations
    from causalviz.results.explanation import Explanation

SUFFIXES = (".html", ".json", *FIGURES)
FIGURE_DPI = 200


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "explain",
        help="explain a model, as a report, a figure or JSON",
        description="Draw each feature's effect curve, and say whether it is causal.",
        epilog="Exits with 0 whatever the labels say, and with 2 on bad input. "
        "To fail a build on a label, use `causalviz check`.",
    )
    parser.add_argument("graph", metavar="GRAPH", help="a graph file")
    parser.add_argument("data", metavar="DATA", help="a table such as a CSV file, or - for stdin")
    parser.add_argument(
        "--out", metavar="PATH", required=True, type=Path, help=f"ends in {', '.join(SUFFIXES)}"
    )
    _add_model_options(
        parser.add_argument_group("the model (--model, --fit, or neither with --outcome)")
    )
    _add_question_options(parser.add_argument_group("the question"))
    add_reading(parser)
    parser.add_argument(
        "--fewest",
        metavar="N",
        type=int,
        default=FEWEST_SHOWN,
        help="the report and JSON show nothing that fewer rows share (default: %(default)s)",
    )
    parser.set_defaults(run=run)


def _add_model_options(group: Any) -> None:
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--model", help="a LightGBM, XGBoost, CatBoost or skops file, or package.module:name"
    )
    source.add_argument(
        "--fit",
        metavar="Y",
        help="fit a default model of column Y, which is the outcome if the graph has it",
    )
    add_loading(group)
    add = group.add_argument
    add(
        "--inputs",
        metavar="A,B",
        type=split_names,
        action="extend",
        help="the model's columns in order, if it does not remember them; or those to fit on",
    )
    add("--response", metavar="CLASS", help="the class or output (default: the second of two)")
    add("--scale", choices=["probability", "log-odds"], default="probability", help="for classes")


def _add_question_options(group: Any) -> None:
    add = group.add_argument
    add("--feature", metavar="X", help="explain only this variable (default: all)")
    add("--outcome", metavar="Y", help="the target node (default: the model's prediction)")
    add("--effect", choices=["auto", "total", "direct"], default="auto", help="default: either")
    add(
        "--method", choices=["auto", *METHODS], default="auto", help="default: the first identified"
    )
    add("--instrument", metavar="Z", help="use this node as an instrument")
    add("--by", metavar="COLUMN", help="a curve of --feature for each level of this column")
    add("--weights", metavar="COLUMN", help="the column of row weights")
    add(
        "--counts", metavar="COLUMN", help="the column that says how many cases each row stands for"
    )
    add(
        "--population",
        choices=["auto", *map(str, Population)],
        default="auto",
        help="default: all, if the data support it",
    )
    add_cluster(group)
    add(
        "--from-data",
        action=argparse.BooleanOptionalAction,
        help="with an outcome, report the data's curve (the default) or the model's",
    )
    add("--n-jobs", type=int, metavar="N", help="processes to share the features; -1 for all cores")
    add("--seed", type=int, default=0, help="for the checks and nuisance models (default: 0)")


def run(arguments: argparse.Namespace) -> int:
    out = arguments.out
    require_writable(out, SUFFIXES)
    if not (arguments.model or arguments.fit or arguments.outcome):
        raise CausalvizError("name a model with --model or --fit, or an --outcome to do without.")
    if arguments.by and not arguments.feature:
        raise CausalvizError("--by draws the curves of one feature: name it with --feature.")
    for source in filter(None, (arguments.graph, arguments.data, arguments.model)):
        if out.exists() and Path(source).exists() and out.samefile(source):
            raise CausalvizError(f"--out would overwrite {source}, which this run reads.")
    result = _explain(arguments)
    _write(result, out, arguments)
    say(f"{result!r}\nWrote {out}")
    return 0


def _explain(arguments: argparse.Namespace) -> Explanation | Explanations:
    from causalviz.api import explain, explain_all
    from causalviz.graph import read_graph
    from causalviz.io.model_categories import with_model_categories
    from causalviz.io.models import load_functions, load_model, response_named
    from causalviz.io.tables import read_table
    from causalviz.models.inputs import input_names

    graph, model = read_graph(arguments.graph), None
    if arguments.model is not None:
        model = load_model(
            arguments.model,
            allow_pickle=arguments.allow_pickle,
            trust=arguments.trust,
            missing=arguments.missing,
        )
    needed = {
        *graph.nodes,
        *filter(None, [arguments.weights, arguments.counts, arguments.fit]),
    } - set(graph.latent)
    needed |= {arguments.cluster} if isinstance(arguments.cluster, str) else set()
    needed |= {*(input_names(model) or ()), *(arguments.inputs or ())}
    data = read_table(arguments.data, needed, reading_from(arguments))
    names = ["inputs", "outcome", "effect", "method", "instrument", "population", "cluster"]
    names += ["scale", "weights", "counts", "from_data", "n_jobs", "seed"]
    options = {name: getattr(arguments, name) for name in names}
    options["derived"] = load_functions(
        dict(pair.partition("=")[::2] for pair in arguments.derived)
    )
    if arguments.model is not None:
        data = with_model_categories(model, data, arguments.inputs)
    elif arguments.fit is not None:
        model = _fit(arguments, graph, data)
        if arguments.outcome is None and arguments.fit in graph:
            options["outcome"] = arguments.fit
    options["response"] = response_named(arguments.response, model, data.get(options["outcome"]))
    if arguments.feature is None:
        return explain_all(model, data, graph, **options)
    return explain(model, data, graph, arguments.feature, by=arguments.by, **options)


def _fit(arguments: argparse.Namespace, graph: Graph, data: Any) -> Any:
    from causalviz.data.derived import find_dummies
    from causalviz.data.table import as_table
    from causalviz.nuisance.default import fit_default
    from causalviz.thresholds import SAMPLE_ROWS

    target, table = (
        arguments.fit,
        as_table(data, weights=arguments.weights, counts=arguments.counts),
    )
    if arguments.outcome not in (None, target):
        raise CausalvizError(f"--fit {target} models {target}, so it cannot be another --outcome.")
    # What the target causes would predict it well, and ruin every curve.
    barred = {target, arguments.weights, arguments.counts, *graph.latent, *graph.selected}
    barred |= graph.descendants([target]) if target in graph else set()
    usable = [node for node in graph.nodes if node in table.columns and node not in barred]
    absent = [node for node in graph.nodes if node not in table.columns and node not in barred]
    usable += find_dummies(table, (), absent, [n for n in table.columns if n not in graph])[1]
    inputs = arguments.inputs or usable
    table.require([target, *inputs])
    if target in inputs:
        raise CausalvizError(f"--fit {target} cannot have {target} as its own input.")
    if not inputs:
        raise CausalvizError(
            f"the data hold no node of the graph that could predict {target}. "
            f"They have {list_names(table.columns)}."
        )
    rows = table.sample(SAMPLE_ROWS, arguments.seed)
    return fit_default(rows.frame, inputs, target, rows.weights, arguments.seed)


def _write(result: Explanation | Explanations, path: Path, arguments: argparse.Namespace) -> None:
    from causalviz.results.collections import Explanations
    from causalviz.results.explanation import Explanation

    if path.suffix.lower() == ".json":
        text = json.dumps(
            result.to_dict(fewest=arguments.fewest), indent=2, ensure_ascii=False, allow_nan=False
        )
        write_file(path, text + "\n")
    elif path.suffix.lower() in FIGURES:
        save_figure(result.plot(), path)
    else:
        from causalviz.report import write_report

        if isinstance(result, Explanation):
            result = Explanations({result.feature: result}, "feature")
        write_report(result, path, sources=_sources(arguments), fewest=arguments.fewest)


def _sources(arguments: argparse.Namespace) -> dict[str, str]:
    """Name the files without their folders, which would mean nothing to a reviewer."""
    fitted = f"splines and boosted trees, fitted to {arguments.fit}"
    return {
        "Graph file": Path(arguments.graph).name,
        "Data file": Path(arguments.data).name,
        **({"Model": Path(arguments.model).name} if arguments.model else {}),
        **({"Model": fitted} if arguments.fit else {}),
        **({"Clusters": str(arguments.cluster)} if arguments.cluster else {}),
        **({"Weights": arguments.weights} if arguments.weights else {}),
        **({"Counts": arguments.counts} if arguments.counts else {}),
        "Effect asked for": arguments.effect,
    }


def save_figure(axes: Any, path: Path) -> None:
    """Save the figure that holds these axes, and close it."""
    import matplotlib.pyplot as plt
    import numpy as np

    figure = np.ravel(axes)[0].figure
    write_figure(path, figure, FIGURE_DPI)
    plt.close(figure)
