"""Find the header of delimited text by the graph's names, and let pyarrow split the rows."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from causalviz.errors import CausalvizError

# In the order in which they win a tie: where the others are used, a comma may be the decimal mark.
_SEPARATORS = "\t;|, "
#: Missing unless it is in quotes.
MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N", "."]
_TITLE_LINES = 300


def split_cells(text: str, needed: Collection[str], sep: str | None) -> tuple[pd.DataFrame, str]:
    """Give the cells as text under their header, and the separator."""
    if "\0" in text:
        raise CausalvizError("this is not text in UTF-8 or Windows-1252; name its --encoding.")
    stream, folded = io.StringIO(text.removeprefix("\ufeff"), None), {n.casefold() for n in needed}
    lines = list(islice(stream, _TITLE_LINES))
    if not (found := [h for mark in sep or _SEPARATORS if (h := _header(mark, lines, folded))]):
        raise CausalvizError("no header row was found.")
    _, sep, line, names = max(found, key=lambda header: header[0])
    for name in set(names).difference(needed):
        if name.lstrip("+-").replace(",", ".").replace(".", "", 1).isdigit() and not name.isdigit():
            raise CausalvizError(
                f"line {line} should name every column, but holds the number {name}."
            )
    ragged = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged.extend([row] * bool(row.text.strip(f'{sep}" \t')))
        return "skip"

    keys = list(map(str, range(len(names))))
    body = ("".join(lines[line:]) + stream.read() + "\n").encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(body) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=sep, newlines_in_values=True, invalid_row_handler=on_ragged_row
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(keys, pa.string()),
            null_values=[f"{a}{word}{b}" for word in MISSING for a in ("", " ") for b in ("", " ")],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    if ragged:
        raise CausalvizError(
            f"the row {ragged[0].text[:60]!r} has {ragged[0].actual_columns} cells, but the header "
            f"on line {line} has {len(names)}. Remove it if it is a note, close any quote, and put "
            f"any value that holds {sep!r} in double quotes."
        )
    cells = pd.DataFrame({key: pc.utf8_trim_whitespace(table[key]).to_pandas() for key in keys})
    for _, column in cells.items():
        _refuse_stray_quote(column, sep, len(names))
    filled = cells.ne("")
    kept = [bool(name) or filled[key].any() for name, key in zip(names, keys, strict=True)]
    cells = cells.where(filled).set_axis(names, axis=1).loc[filled.any(axis=1), kept]
    return cells.reset_index(drop=True), sep


def _header(
    sep: str, lines: list[str], folded: set[str]
) -> tuple[tuple, str, int, list[str]] | None:
    """Take the first row that names most needed columns, or else the first wide and full one."""
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    stripped = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    try:
        rows = [(line, row) for line, row in stripped if any(row)]
    except csv.Error:  # A cell of this size is a whole line, so the separator is another.
        return None
    if not rows:
        return None
    width = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    used = len({k for _, row in rows if len(row) == width for k, cell in enumerate(row) if cell})

    def merit(row: list[str]) -> tuple[int, bool]:
        # An index column has no name, whereas a title fills the first cell alone.
        full = 2 * (sum(map(bool, row)) + (not row[0])) > used
        return len(folded & {cell.casefold() for cell in row}), full and len(row) >= width

    start = max(range(len(rows)), key=lambda k: merit(rows[k][1]))
    (line, names), later = rows[start], [row for _, row in rows[start + 1 :]]
    # R's write.table gives its row names no heading. A separator that ends each row is not that.
    wider = {row[0] for row in later if len(row) == len(names) + 1}
    if len(names) > 1 and len(wider) == len(later) and any(row[-1] for row in later):
        quoted = lines[rows[start + 1][0] - 1].startswith('"')
        names = (
            ["", *names] if quoted or wider == set(map(str, range(1, len(later) + 1))) else names
        )
    regular = all(len(row) == len(names) for row in later)
    splits = len(names) > 1 and (sep != " " or (regular and (not start or merit(names)[0] > 1)))
    return (merit(names)[0], splits, regular, sep != " ", -line), sep, line, names


def _refuse_stray_quote(column: pd.Series, sep: str, width: int) -> None:
    """Recognise a cell that has swallowed whole rows."""
    for row, cell in column[column.str.contains("\n", regex=False, na=False)].items():
        counts = [line.count(sep) for line in cell.split("\n") if line]
        if sep != " " and width > 1 and sum(counts) == (len(counts) - 1) * (width - 1):
            raise CausalvizError(
                f"a quote is never closed, before {cell[:30]!r} in data row {row + 1}, so the rows "
                "after it would be lost. Remove or double that quote."
            )
