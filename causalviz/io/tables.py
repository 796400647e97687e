"""Read a data file with its format's own library, and match its columns to the graph's nodes."""

import io
import os
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pyarrow.dataset
from bs4 import UnicodeDammit
from pandas.io.common import get_handle

from causalviz.data.progress import with_progress
from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.io.cells import read_cells, refuse_numbers_as_text
from causalviz.io.delimited import split_cells
from causalviz.io.reading import Reading

#: A file is read whole, so a compressed one may unpack to no more than this.
MOST_BYTES = 2**31 - 1
Needed = Collection[str] | None


@with_progress
def read_table(
    path: str | os.PathLike[str], needed: Needed = None, reading: Reading | None = None
) -> pd.DataFrame:
    """Read delimited text, a workbook, or a Stata, SPSS, Feather or Parquet file; "-" is stdin.

    Parameters
    ----------
    path : str or path
    needed : collection of str, optional
        The names that matter. A column is given one of them if only letter case differs. Any
        other column is left as text if it cannot be read.
    reading : Reading, optional

    Examples
    --------
    >>> from pathlib import Path
    >>> from causalviz.io.tables import read_table
    >>> _ = Path("doses.csv").write_text("Trial 7\\n\\nDose;arm\\n0,5;a\\n1,25;b\\n")
    >>> read_table("doses.csv", ["dose"])["dose"].tolist()
    [0.5, 1.25]
    """
    try:
        frame = _read(Path(path), needed, reading or Reading())
    except Exception as error:  # Each library has its own errors for a broken file.
        if isinstance(error, OSError) and error.filename:
            raise
        cause = str(error).strip().partition("\n")[0][:400] or type(error).__name__
        raise CausalvizError(f"{path}: {cause}") from None
    if frame.empty:
        raise CausalvizError(f"{path}: the file holds no rows of data.")
    return frame


def _read(path: Path, needed: Needed, reading: Reading) -> pd.DataFrame:
    if path.is_dir():
        return _typed(
            pyarrow.dataset.dataset(path, partitioning="hive").to_table().to_pandas(), needed
        )
    source = sys.stdin.buffer if str(path) == "-" else path
    with get_handle(source, "rb", compression="infer", is_text=False) as opened:
        if len(content := opened.handle.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise CausalvizError("it is larger than the limit of 2 GB. Use Dask, from Python.")
    file, suffix = io.BytesIO(content), path.suffix.lower()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _from_text(_sheet(file, needed, reading.sheet), needed, replace(reading, sep=","))
    if reading.sheet is not None:
        raise CausalvizError("a sheet was named, but this is no workbook.")
    if content.startswith(b"PAR1") or suffix in (".parquet", ".pq"):
        return _typed(pd.read_parquet(file), needed)
    if content.startswith(b"ARROW1") or suffix == ".feather":
        return _typed(pd.read_feather(file), needed)
    # These formats keep numbers in single precision and levels as labels, which text evens out.
    if content.startswith(b"<stata_dta>") or suffix == ".dta":
        return _from_text(_stata(content, needed).to_csv(index=False), needed, Reading(sep=","))
    if content.startswith(b"$FL"):
        if find_spec("pyreadstat") is None:
            raise CausalvizError("reading SPSS files needs pyreadstat: pip install pyreadstat")
        text = pd.read_spss(path).to_csv(
            index=False, float_format=lambda v: repr(float(v)).removesuffix(".0")
        )
        return _from_text(text, needed, Reading(sep=","))
    if suffix in (".rds", ".rdata", ".json", ".pkl", ".sas7bdat"):
        raise CausalvizError("this format is not read; save the table as CSV or Parquet.")
    if reading.encoding is not None:
        return _from_text(content.decode(reading.encoding), needed, reading)
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return _from_text(text or "", needed, reading)


def _stata(content: bytes, needed: Needed) -> pd.DataFrame:
    """Take a column's labels if every value has one, and otherwise its codes."""
    frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    try:
        labelled = pd.read_stata(io.BytesIO(content))
    except ValueError:  # Two codes share a label, which matters only in a needed column.
        folded = {name.casefold() for name in needed or frame}
        labelled = pd.read_stata(
            io.BytesIO(content), columns=[n for n in frame if n.casefold() in folded]
        )
    whole = [n for n in labelled if all(isinstance(v, str) for v in labelled[n].dropna().unique())]
    return frame.assign(**{name: labelled[name] for name in whole})


def _sheet(file: io.BytesIO, needed: Needed, name: str | None) -> str:
    """Write as text the sheet that was named, or the only one that could be meant."""
    sheets = pd.read_excel(
        file, None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    if name is None:
        folded = {name.casefold() for name in needed or ()}
        merits = {
            title: len(
                folded.intersection(str(v).strip().casefold() for v in cells[:300].to_numpy().flat)
            )
            for title, cells in sheets.items()
            if not cells.empty
        }
        name, *rivals = [
            title for title in merits if merits[title] == max(merits.values())
        ] or sheets
        if rivals:
            raise CausalvizError(
                f"choose among the sheets {list_names([name, *rivals])} with --sheet."
            )
    if name not in sheets:
        raise unknown_name(name, sheets, "the sheets")
    return sheets[name].to_csv(header=False, index=False)


def _typed(frame: pd.DataFrame, needed: Needed) -> pd.DataFrame:
    frame = frame.reset_index(drop=any(name is None or name in frame for name in frame.index.names))
    frame.columns = match_names(list(map(str, frame.columns)), needed)
    for name in frame.columns.intersection(list(needed or frame)):
        refuse_numbers_as_text(frame[name])
    return frame


def _from_text(text: str, needed: Needed, reading: Reading) -> pd.DataFrame:
    cells, separator = split_cells(text, needed or (), reading.sep)
    cells.columns = match_names(list(cells.columns), needed)
    return read_cells(cells, needed, separator, reading.decimal)


def match_names(typed: Sequence[str], needed: Needed) -> list[str]:
    """Give a column the needed name that differs only in case, and make each name unique."""
    wanted, counts, folded = set(needed or ()), Counter(typed), [name.casefold() for name in typed]
    names = [n if n and counts[n] == 1 else f"{n or 'column'} {k}" for k, n in enumerate(typed, 1)]
    for name in typed:
        if name and counts[name] > 1 and (needed is None or name in wanted):
            raise CausalvizError(f"two columns are named {name!r}.")
    lacking = sorted(wanted.difference(typed))
    rivals = Counter(name.casefold() for name in lacking)
    for name in lacking:
        if name.casefold() in folded:
            places = [
                k
                for k, own in enumerate(folded)
                if own == name.casefold() and typed[k] not in wanted
            ]
            if places[1:] or (places and rivals[name.casefold()] > 1):
                raise CausalvizError(f"only letter case could tell which column is {name!r}.")
            for place in places:
                names[place] = name
    return names
