"""``causalviz check``: test claims about a graph and a model, with an exit code for CI."""

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalviz.cli import BAD_INPUT, describe
from causalviz.cli.output import say
from causalviz.cli.question import (
    add_cluster,
    add_loading,
    add_question,
    add_reading,
    question_from,
    reading_from,
)
from causalviz.errors import CausalvizError
from causalviz.estimands import Population

if TYPE_CHECKING:
    from causalviz.claims.claim import Finding

_KEYS = (
    *("data", "model", "population", "cluster", "weights", "counts", "model_fit"),
    *("sign", "at_least", "at_most", "between", "robustness", "expect_failure"),
)


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "check",
        help="test a claim about an effect, for CI",
        description="Test whether GRAPH identifies an effect. With no GRAPH, test every "
        "[[tool.causalviz.claims]] in pyproject.toml.",
        epilog="Exit code: 0 if every claim holds, 1 if one does not, 2 on bad input.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("graph", nargs="?", type=Path, metavar="GRAPH", help="a graph file")
    source.add_argument("--config", type=Path, metavar="FILE", help="read the claims from FILE")
    add_question(parser)
    add = (group := parser.add_argument_group("the data and the model")).add_argument
    add(
        "--data",
        type=Path,
        metavar="FILE",
        help="a table, or - for stdin: run the checks on it too",
    )
    add("--population", choices=list(map(str, Population)), help="default: all")
    add("--weights", metavar="COLUMN", help="the column of row weights")
    add(
        "--counts", metavar="COLUMN", help="the column that says how many cases each row stands for"
    )
    add_cluster(group)
    add("--model", help="a model's file, or package.module:name; it gives the inputs")
    add("--response", metavar="CLASS", help="the class or output (default: the second of two)")
    add(
        "--model-fit",
        choices=("agrees", "cannot tell"),
        help="the least that will do (default: agrees)",
    )
    add_loading(group)
    add = parser.add_argument_group(
        "what the whole interval of a contrast must satisfy"
    ).add_argument
    add(
        "--between",
        nargs=2,
        type=_value,
        metavar=("A", "B"),
        help="default: the summary's contrast",
    )
    add("--sign", choices=("positive", "negative"))
    add("--at-least", type=float, metavar="NUMBER")
    add("--at-most", type=float, metavar="NUMBER")
    add("--robustness", type=float, metavar="SHARE", help="the least robustness value")
    add_reading(parser)
    add = parser.add_argument
    add("--expect-failure", metavar="CONDITION", help="pass only if this condition fails")
    add("--baseline", type=Path, metavar="FILE", help="fail if anything has changed since FILE")
    add("--update", action="store_true", help="record the baseline instead")
    add("--fragile", action="store_true", help="list the missing edges that would overturn a claim")
    add("--format", choices=("text", "json", "junit", "github", "markdown"), default="text")
    parser.set_defaults(run=run)


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def run(arguments: argparse.Namespace) -> int:
    from causalviz.claims.baseline import with_changes, write_baseline
    from causalviz.claims.formats import FORMATS

    if arguments.update and arguments.baseline is None:
        raise CausalvizError("--update records a baseline: name its file with --baseline.")
    findings = _findings(arguments)
    erred = any(finding.error for finding in findings)
    if arguments.update and not erred:
        write_baseline(arguments.baseline, findings)
        say(f"Wrote {arguments.baseline}", error=arguments.format != "text")
    elif arguments.baseline is not None and not arguments.update:
        findings = with_changes(arguments.baseline, findings)
    say(FORMATS[arguments.format](findings, arguments.fragile), arguments.format)
    return BAD_INPUT if erred else int(not all(finding.passed for finding in findings))


def _findings(arguments: argparse.Namespace) -> list["Finding"]:
    from causalviz.claims.claim import Claim
    from causalviz.claims.gate import check

    def given(*names: str) -> dict[str, Any]:
        values = {name: getattr(arguments, name) for name in names}
        return {
            name: v for name, v in values.items() if v is not None and v is not False and v != []
        }

    question, loading = (
        question_from(arguments) | given(*_KEYS),
        given("allow_pickle", "trust", "missing"),
    )
    options = given("response", "derived")
    if "derived" in options:
        options["derived"] = dict(pair.partition("=")[::2] for pair in arguments.derived)
    if arguments.graph is not None:
        reading = reading_from(arguments)
        return check(
            Claim(
                graph=arguments.graph, reading=reading, loading=loading, options=options, **question
            )
        )
    if stray := [*question, *options, *given("sheet", "encoding", "sep", "decimal")]:
        option = stray[0].replace("_", "-")
        raise CausalvizError(f"--{option} needs a GRAPH; claims in a file state their own.")
    return _check_file(arguments.config, loading)


def _check_file(config: Path | None, loading: dict[str, Any]) -> list["Finding"]:
    """Test every claim, so that one bad claim does not hide the results of the others."""
    from causalviz.claims.claim import Finding
    from causalviz.claims.config import read_claims
    from causalviz.claims.gate import check

    if config is None:
        config = Path("pyproject.toml")
        if not config.exists():
            raise CausalvizError("there is no pyproject.toml here. Name a GRAPH, or use --config.")
    findings = []
    for number, claim in enumerate(read_claims(config), start=1):
        try:
            findings += check(replace(claim, loading={**claim.loading, **loading}))
        except (CausalvizError, OSError) as error:
            findings.append(Finding(claim, error=describe(error)))
            say(f"causalviz: error: {config}, claim {number}: {describe(error)}", error=True)
    return findings
