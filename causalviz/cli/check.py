"""``causalviz check``: test claims about a graph, with an exit code for CI."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalviz.cli import BAD_INPUT, describe
from causalviz.cli.output import say
from causalviz.cli.question import (
    add_cluster,
    add_question,
    add_reading,
    question_from,
    reading_from,
)
from causalviz.errors import CausalvizError
from causalviz.estimands import Population

if TYPE_CHECKING:
    from causalviz.claims.claim import Finding


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "check",
        help="test whether a graph identifies an effect",
        description="Test whether GRAPH identifies an effect. With no GRAPH, test every "
        "[[tool.causalviz.claims]] in pyproject.toml.",
        epilog="Exit code: 0 if every claim holds, 1 if one does not, 2 on bad input.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("graph", nargs="?", type=Path, metavar="GRAPH", help="a graph file")
    source.add_argument("--config", type=Path, metavar="FILE", help="read the claims from FILE")
    add_question(parser)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FILE",
        help="a table, or - for stdin: run the checks on the data too",
    )
    parser.add_argument("--population", choices=list(map(str, Population)), help="default: all")
    add_cluster(parser)
    add_reading(parser)
    parser.add_argument(
        "--fragile", action="store_true", help="list the missing edges that would overturn a claim"
    )
    parser.add_argument("--format", choices=("text", "json", "junit", "github"), default="text")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from causalviz.claims.claim import Claim, check
    from causalviz.claims.formats import FORMATS

    question = question_from(arguments)
    for name in ("data", "population", "cluster"):
        question |= {} if (value := getattr(arguments, name)) is None else {name: value}
    if arguments.graph is not None:
        findings = [
            check(Claim(graph=arguments.graph, reading=reading_from(arguments), **question))
        ]
    elif question:
        option = next(iter(question)).replace("_", "-")
        raise CausalvizError(f"--{option} needs a GRAPH; claims in a file state their own.")
    else:
        findings = _check_file(arguments.config)
    say(FORMATS[arguments.format](findings, arguments.fragile), arguments.format)
    if any(finding.error for finding in findings):
        return BAD_INPUT
    return 0 if all(finding.passed for finding in findings) else 1


def _check_file(config: Path | None) -> list["Finding"]:
    """Test every claim, so that one bad claim does not hide the results of the others."""
    from causalviz.claims.claim import Finding, check
    from causalviz.claims.config import read_claims

    if config is None:
        config = Path("pyproject.toml")
        if not config.exists():
            raise CausalvizError("there is no pyproject.toml here. Name a GRAPH, or use --config.")
    findings = []
    for number, claim in enumerate(read_claims(config), start=1):
        try:
            findings.append(check(claim))
        except (CausalvizError, OSError) as error:
            findings.append(Finding(claim, error=describe(error)))
            say(f"causalviz: error: {config}, claim {number}: {describe(error)}", error=True)
    return findings
