"""Write findings for a person, a program, a test dashboard or GitHub Actions.

None of them says "causal": that label belongs to a curve, and `explain` alone gives it.
"""

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

from causalviz.claims.claim import Finding
from causalviz.claims.markdown import markdown
from causalviz.errors import list_names
from causalviz.results.condition import FORMAT_VERSION, condition_lines, remedy_lines

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def describe(finding: Finding, *, fragile: bool = False) -> str:
    """Give the verdict, its conditions and remedies, and what the data said."""
    verdict, changes = finding.verdict, [f"changed  {change}" for change in finding.changes]
    if verdict is None:
        return finding.error or "\n".join(changes)
    heading, _, body = str(verdict).partition("\n  ")
    if verdict.identified and not finding.passed:
        heading = heading.replace("Identified", "Identified, but the claim fails", 1)
    lines = [heading, *changes, f"inputs   {list_names(verdict.inputs, most=30)}", body]
    if expected := finding.claim.expect_failure:
        lines.insert(1, f"expects  {expected} to fail")
    if finding.conditions:
        lines += ["Beyond the graph:", *condition_lines(finding.conditions)]
    lines += [f"note     {note}" for note in finding.notes]
    lines += remedy_lines(c.remedies for c in finding.conditions if c.failed)
    if changes:
        lines.append("If the changes are meant, record them with --update.")
    if fragile and verdict.identified:
        if verdict.fragile:
            lines.append("Any one of these missing edges would overturn it:")
            lines += [f"  {edge}" for edge in verdict.fragile]
        else:
            lines.append("No single missing edge would overturn it.")
    return "\n  ".join(lines)


def _status(finding: Finding) -> str:
    return "error" if finding.error else "pass" if finding.passed else "fail"


def _text(findings: Sequence[Finding], fragile: bool) -> str:
    blocks = []
    for finding in findings:
        where = f" ({finding.graph_file})" if finding.graph_file else ""
        body = textwrap.indent(describe(finding, fragile=fragile), "  ")
        blocks.append(f"{_status(finding).upper()} {finding.name}{where}\n{body}")
    if len(findings) > 1:
        blocks.append(f"{sum(f.passed for f in findings)} of {len(findings)} claims hold.")
    return "\n\n".join(blocks)


def _json(findings: Sequence[Finding], fragile: bool) -> str:
    passed = all(finding.passed for finding in findings)
    claims = [_record(finding, fragile) for finding in findings]
    return json.dumps({"version": FORMAT_VERSION, "passed": passed, "claims": claims}, indent=2)


def _record(finding: Finding, fragile: bool) -> dict[str, Any]:
    data = finding.claim.data
    record = {
        "name": finding.name,
        "graph": finding.graph_file,
        "data": None if data is None else str(data),
        "population": finding.claim.population,
        "passed": finding.passed,
        "error": finding.error,
        "reason": finding.reason,
        "changes": list(finding.changes),
        "notes": list(finding.notes),
    }
    if finding.verdict is None:
        return record
    verdict = finding.verdict.to_dict(fragile=fragile)
    del verdict["version"], verdict["graph"], verdict["asked"]
    verdict["conditions"] += [condition.to_dict() for condition in finding.conditions]
    verdict["remedies"] += [r for c in finding.conditions if c.failed for r in c.remedies]
    return record | verdict


def _junit(findings: Sequence[Finding], fragile: bool) -> str:
    statuses = list(map(_status, findings))
    counts = {"tests": len(findings), "failures": statuses.count("fail")}
    counts["errors"] = statuses.count("error")
    attributes = {"name": "claims"} | {key: str(count) for key, count in counts.items()}
    root = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(root, "testsuite", attributes)
    for finding, status in zip(findings, statuses, strict=True):
        names = {"name": _xml(finding.name), "classname": _xml(finding.graph_file or "claims")}
        case = ElementTree.SubElement(suite, "testcase", names)
        tag = {"pass": "system-out", "fail": "failure", "error": "error"}[status]
        text = _xml(describe(finding, fragile=fragile))
        summary = {} if finding.passed else {"message": _xml(str(finding.reason))}
        ElementTree.SubElement(case, tag, summary).text = text
    ElementTree.indent(root)
    # Character references keep the document right in whatever encoding it is redirected to.
    return ElementTree.tostring(root, encoding="us-ascii").decode()


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def _github(findings: Sequence[Finding], fragile: bool) -> str:
    """One workflow command a claim, escaped so that no name can start another."""
    lines = []
    for finding in findings:
        file, line = finding.claim.source or (finding.graph_file, None)
        properties = {"file": file, "line": line, "title": finding.name}
        pairs = ",".join(f"{k}={_escape(str(v), ':,')}" for k, v in properties.items() if v)
        text = dict.fromkeys(filter(None, [finding.reason, describe(finding, fragile=fragile)]))
        level = "notice" if finding.passed else "error"
        lines.append(f"::{level} {pairs}::" + _escape("\n".join(text)))
    return "\n".join(lines)


def _escape(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)


FORMATS: dict[str, Callable[[Sequence[Finding], bool], str]] = {
    "text": _text,
    "json": _json,
    "junit": _junit,
    "github": _github,
    "markdown": markdown,
}
