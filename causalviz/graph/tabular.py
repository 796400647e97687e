"""Read a table of edges or an adjacency matrix, from a DataFrame or from text."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from causalviz.errors import CausalvizError, unknown_name
from causalviz.graph.draft import Draft, error_at, refuse_both_ways

_TAILS = {"from", "source", "cause", "parent", "tail", "src", "start", "v", "node1"}
_HEADS = {"to", "target", "effect", "child", "head", "dst", "end", "w", "node2"}
_KINDS = {"e", "type", "edge", "edge_type", "arrow", "dir", "direction", "interaction", "kind"}
_ARROWS = {
    **dict.fromkeys(("", "->", "-->", "directed", "forward"), "->"),
    **dict.fromkeys(("<-", "<--", "back"), "<-"),
    **dict.fromkeys(("<->", "<-->", "bidirected", "both"), "<->"),
}
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:true|false)|")
#: The cells of a line, and its number.
Row = tuple[list[str], int | None]


def table_in(text: str) -> list[Row] | None:
    """Split text that has several bare names on each of several lines, and no graph syntax."""
    lines = [
        (n, line.strip(" ")) for n, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")
    ]
    lines = [
        (n, re.sub(r"\s+\{[^{}]*\}$", "", line))
        for n, line in lines
        if not line.startswith(("#", "//"))
    ]
    if len(lines) < 2:
        return None
    for separator in "\t,; ":
        cells = csv.reader(
            (line[:100_000] for _, line in lines[:2]), delimiter=separator, skipinitialspace=True
        )
        if all(len(row) > 1 for row in cells):
            break
    else:
        separator = " "
    try:
        split = csv.reader((line for _, line in lines), delimiter=separator, skipinitialspace=True)
        rows: list[Row] = [
            ([cell.strip() for cell in row], lines[split.line_num - 1][0]) for row in split
        ]
    except csv.Error:
        return None
    if _columns(rows[0][0]):
        return rows
    bare = not re.search(
        r"->|<-|--|[{\[@=]|/\*", re.sub(r'"[^"]*"', "", "\n".join(line for _, line in lines))
    )
    repeats = (
        max(Counter(cell for cells, _ in rows for cell in cells if cell).values(), default=0) > 1
    )
    several = sum(len(list(filter(None, cells))) > 1 for cells, _ in rows) > 1
    return rows if bare and several and (separator != ";" or repeats) else None


def read_rows(rows: Sequence[Row]) -> Draft:
    """Read rows under a header of names as a matrix, and any others as edges."""
    (header, first), body = rows[0], rows[1:]
    is_square = len(header) - len(body) in (0, 1) and all(
        _NUMBER.fullmatch(cell) for cells, _ in body for cell in cells[1:]
    )
    if is_square and not _columns(header) and not all(map(_NUMBER.fullmatch, header[1:])):
        return _matrix(header[-len(body) :], body)
    if (columns := _columns(header)) is None:
        later = {cell for cells, _ in body for cell in cells[:2]}
        if first is None or later.isdisjoint(header[:2]):
            raise error_at(
                first,
                f"is {' '.join(header)[:60]!r} a header, an edge or some nodes? Head a table of "
                "edges 'from' and 'to'; or write edges as a -> b, and lone nodes inside dag { }.",
            )
        columns, body = (0, 1, None), rows
    return _edges(body, *columns, width=len(header), headed=body is not rows)


def _columns(header: list[str]) -> tuple[int, int, int | None] | None:
    tail, head, kind = (
        next((k for k, cell in enumerate(header) if cell.casefold() in words), None)
        for words in (_TAILS, _HEADS, _KINDS)
    )
    is_syntax = any((cell in _ARROWS and cell) or re.search(r"[{\[]", cell) for cell in header)
    return (
        None
        if tail is None or head is None or is_syntax or "->" in "".join(header)
        else (tail, head, kind)
    )


def _edges(
    rows: Sequence[Row], tail: int, head: int, kind: int | None, *, width: int, headed: bool
) -> Draft:
    draft = Draft()
    for cells, line in rows:
        if len(cells) != width or not (headed or all(map(_NUMBER.fullmatch, cells[2:]))):
            raise error_at(
                line,
                f"cannot read {' '.join(cells)[:60]!r} as one edge. Write edges with arrows, as in "
                "a -> b, or two names a line.",
            )
        if not cells[head]:
            draft.add_node(cells[tail], line)
            continue
        # A column of arrows may have any heading.
        arrows = (
            cell
            for cell in cells
            if re.fullmatch(r"[-<o@]-+[->o@]?|-+[>@]|[-<>~=]{2,}|bidirected|undirected|both", cell)
        )
        written = next(arrows, "") if kind is None else cells[kind].casefold()
        draft.add_edge(cells[tail], _ARROWS.get(written, written), cells[head], line)
    return refuse_both_ways(draft)


def _matrix(names: list[str], rows: Sequence[Row]) -> Draft:
    draft = Draft()
    for name in names:
        draft.add_node(name)
    if len(draft.nodes) < len(names):
        raise CausalvizError("two columns of the adjacency matrix have one name.")
    seen: set[str] = set()
    for own, (cells, line) in zip(names, rows, strict=True):
        if len(cells) - len(names) not in (0, 1):
            raise error_at(line, f"this row of the matrix does not have {len(names)} entries.")
        cause = cells[0] if len(cells) > len(names) else own
        if cause not in draft.nodes or cause in seen:
            raise error_at(
                line,
                str(unknown_name(cause, draft.nodes.keys() - seen, "the matrix's other columns")),
            )
        seen.add(cause)
        for effect, cell in zip(names, cells[-len(names) :], strict=True):
            if re.search("[1-9]|(?i:true)", re.split("[eE][-+\\d]", cell)[0]):
                draft.add_edge(cause, "->", effect, line)
    return refuse_both_ways(draft)


def read_frame(frame: Any) -> Draft:
    """Read a pandas DataFrame whose rows cause its columns, or one with a row for each edge."""
    header, index = list(map(str, frame.columns)), list(map(str, frame.index))
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows: list[Row] = [(list(map(str, row)), None) for row in cells]
    numeric = all(_NUMBER.fullmatch(cell) for row, _ in rows for cell in row)
    if (
        numeric
        and len(header) == len(rows)
        and (sorted(header) == sorted(index) or not _columns(header))
    ):
        if frame.isna().to_numpy().any():
            raise CausalvizError("the adjacency matrix has a missing entry. Write 0 for no edge.")
        named = index != list(map(str, range(len(index))))
        return _matrix(
            header,
            [([name] * named + row, None) for name, (row, _) in zip(index, rows, strict=True)],
        )
    return read_rows([(header, None), *rows])
