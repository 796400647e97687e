"""Findings as a pull request's comment or a job's summary."""

import re
from collections.abc import Sequence

from causalviz.claims.claim import Finding
from causalviz.graph import as_graph
from causalviz.results.condition import condition_lines

#: GitHub draws no chart with more.
_MOST_EDGES = 500
_SPECIAL = re.compile(
    r"[\\`*\[\]|#~&$!]|<(?!-)|(?<![^\W_])_|_(?![^\W_])|^[-=+>]|:(?=[/:\w])|(?<=www)\."
)


def escape(text: object) -> str:
    """Keep a user's words from becoming markup, a link, a mention or a spreadsheet's formula."""
    return _SPECIAL.sub(lambda found: f"\\{found[0]}", " ".join(str(text).split())).replace(
        "@", "&#64;&#8203;"
    )


def markdown(findings: Sequence[Finding], fragile: bool) -> str:
    """Write a table of the claims, what is wrong with each that fails, and each graph."""
    lines = [f"### {sum(f.passed for f in findings)} of {len(findings)} claims hold", ""]
    lines += ["| result | claim | effect (95% interval) | why |", "|---|---|---|---|"]
    for finding in findings:
        status = "pass" if finding.passed else "**error**" if finding.error else "**fail**"
        cells = map(escape, (finding.name, _effect(finding), finding.reason or _grounds(finding)))
        lines.append(f"| {status} | {' | '.join(cells)} |")
    for finding in findings:
        if points := _details(finding, fragile):
            lines += ["", f"#### {escape(finding.name)}", "", *(f"- {escape(p)}" for p in points)]
    for name, own in {
        f.graph_file: f.claim.graph for f in findings if f.verdict is not None
    }.items():
        lines += ["", f"#### {escape(name or 'The graph')}", ""]
        if len((graph := as_graph(own)).drawn) > _MOST_EDGES:
            lines.append("This graph is too large to draw.")
        else:
            lines.append(f"```mermaid\n{graph.to_mermaid()}```")
    return "\n".join(lines)


def _grounds(finding: Finding) -> str:
    if expected := finding.claim.expect_failure:
        return f"{expected} fails, as expected"
    return "" if finding.verdict is None else f"identified by {finding.verdict.method}"


def _effect(finding: Finding) -> str:
    if finding.result is None or not finding.result.causal:
        return ""
    from causalviz.claims.on_data import contrasts_of
    from causalviz.results.axis import write_value

    own = next(iter(contrasts_of(finding.result, finding.claim.between).values()))
    span = f"{write_value(own.a)} to {write_value(own.b)}"
    return f"{span}: {own.estimate:.3g} ({own.lower:.3g} to {own.upper:.3g})" * own.causal


def _details(finding: Finding, fragile: bool) -> list[str]:
    points, verdict = [f"changed: {change}" for change in finding.changes], finding.verdict
    if verdict is None:
        return points
    if not finding.passed:
        remedies = [*verdict.remedies, *(r for c in finding.failures for r in c.remedies)]
        points += [*condition_lines(finding.failures), *(f"to fix: {r}" for r in remedies)]
    return points + [f"would overturn it: {edge}" for edge in (verdict.fragile if fragile else ())]
