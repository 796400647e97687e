"""``causalviz gallery``: list and draw the example graphs."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalviz.cli.output import say
from causalviz.io.saving import FIGURES, require_writable, write_figure

if TYPE_CHECKING:
    from causalviz.graph.examples import Example

_COLUMNS, _DPI = 3, 110
#: Inches that each row needs for its stories and legends.
_MARGINS = 1.3


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "gallery",
        help="list and draw the example graphs",
        description="List the example graphs with their stories. Name some to print their text, "
        "which can be saved as a start for your own, and their expected verdicts.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all of them")
    parser.add_argument("--out", type=Path, metavar="FILE", help="draw them: PNG, SVG or PDF")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from causalviz.graph.examples import example_paths, load_example

    examples = [load_example(name) for name in arguments.names or example_paths()]
    if arguments.out is not None:
        _draw(examples, arguments.out)
        say(f"Wrote {arguments.out}")
    elif arguments.names:
        say("\n".join(example.path.read_text(encoding="utf-8") for example in examples)[:-1])
    else:
        width = max(len(example.name) for example in examples)
        for example in examples:
            say(f"{example.name:<{width}}  {example.story}")
    return 0


def _draw(examples: list["Example"], out: Path) -> None:
    require_writable(out, FIGURES)

    from matplotlib.figure import Figure

    from causalviz import plot
    from causalviz.plot.heading import set_heading
    from causalviz.plot.sheet import padded_layout

    # The tallest go last, so that they share a row and leave the others compact.
    sizes = {example.name: plot.graph_size(example.graph) for example in examples}
    examples = sorted(examples, key=lambda example: round(sizes[example.name][1]))
    columns = min(_COLUMNS, len(examples))
    rows = [examples[start : start + columns] for start in range(0, len(examples), columns)]
    heights = [max(sizes[example.name][1] for example in row) for row in rows]
    width = max(size[0] for size in sizes.values())
    figure = Figure(
        figsize=(columns * width, sum(heights) + _MARGINS * len(rows)), layout=padded_layout()
    )
    grid = figure.add_gridspec(len(rows), columns, height_ratios=heights, hspace=0.1)
    for place, example in enumerate(examples):
        ax = plot.draw_graph(example.graph, figure.add_subplot(grid[place]))
        set_heading(ax, example.name, example.story)
    write_figure(out, figure, _DPI)
