"""Turn columns of text into numbers, truth values, dates or levels; refuse what is ambiguous."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError
from causalviz.io.delimited import MISSING

# Among numbers these mean missing too, even in quotes. Among words they may be levels.
_NO_NUMBER = [
    *(
        case(w)
        for w in ("na", "nan", "n.a.", "none", "missing")
        for case in (str.lower, str.title, str.upper)
    ),
    *(*MISSING, "-", "--", "–", "—", "?"),
]
_SPACES = " \u00a0\u202f'’"


def _number(decimal: str, thousands: str) -> str:
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return f"[-+−]?(?:{digits}(?:[eE][-+]?[0-9]+)?|[iI]nf)"


_NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
# A number with a unit, a currency, a bound or an accountant's brackets.
_DRESSED = r"(?:[-+−(<>≤≥~='$€£¥₹ ]|[A-Z]{3} )*[0-9][0-9., ]*[^0-9]{0,8}"
_BAND = r"(?:[<>≤≥]=? ?)?[0-9]+(?: ?[-–] ?[0-9]+|\+| or [a-z]+)?"
_TIME = r"(?:[T ][0-9]{1,2}:[0-9:.]+(?: ?[AP]M)?(?:Z|[-+][0-9:]+)?)?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
_PLAIN_DATE = (
    f"(?:[0-9]{{4}}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}|[0-9]{{4}}[-/](?:0[1-9]|1[0-2])"
    f"|{_MONTH}[- ][0-9]{{4}}"
    f"|[0-9]{{1,2}}[- ]?{_MONTH}[- ]?[0-9]{{2,4}}|{_MONTH} [0-9]{{1,2}},? [0-9]{{4}}){_TIME}"
)
_DAY_OR_MONTH_FIRST = f"[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.](?:[0-9]{{4}}|[0-9]{{2}}){_TIME}"
_FEW = 10  # As many values as a discrete feature has, so that little is lost if they are levels.


def read_cells(
    cells: pd.DataFrame, needed: Collection[str] | None, separator: str, decimal: str | None
) -> pd.DataFrame:
    """Give each column its type. One that is not `needed` has no say, and may stay text."""
    numerals = {name: text.mask(text.isin(_NO_NUMBER)) for name, text in cells.items()}
    marks = {name: _possible_marks(column.dropna(), decimal) for name, column in numerals.items()}
    used = [name for name in cells if needed is None or name in needed]
    proven = {marks[name][0] for name in used if len(marks[name]) == 1}
    _refuse_summary_word(cells, used)
    columns = {}
    for name, text in cells.items():
        try:
            only_words = numerals[name].isna().all() and text.notna().any()
            if marks[name] and not only_words and not _are_codes(numerals[name]):
                mark = _decimal_mark(numerals[name], marks[name], proven, separator)
                columns[name] = _refuse_sum(_to_numbers(numerals[name], mark), text)
            else:
                columns[name] = text if marks[name] else _from_words(text, numerals[name].dropna())
        except CausalvizError:
            if name in used:
                raise
            columns[name] = text
    return pd.DataFrame(columns)


def refuse_numbers_as_text(column: pd.Series) -> None:
    """Refuse a typed file's text column that holds measurements."""
    if pd.api.types.infer_dtype(column) == "string":
        values = column.dropna().drop_duplicates()
        if len(values) > _FEW and _is_number(values).mean() > 0.5 and not _are_codes(values):
            raise CausalvizError(
                f"the column {column.name!r} holds numbers stored as text. "
                "Store it as numbers, or as a categorical if they are codes."
            )


def _is_number(values: pd.Series) -> pd.Series:
    return values.str.fullmatch("|".join(f"(?:{pattern})" for pattern in _NUMBER.values()))


def _are_codes(column: pd.Series) -> bool:
    """A leading zero marks a code, but for a month, day or hour of two digits."""
    return bool(column.str.match("0[0-9]", na=False).any() and column.str.len().max() > 2)


def _possible_marks(values: pd.Series, decimal: str | None) -> list[str]:
    parts = values.head(100), values  # The first rows rule most out, at little cost.
    return [m for m in decimal or _NUMBER if all(p.str.fullmatch(_NUMBER[m]).all() for p in parts)]


def _decimal_mark(column: pd.Series, possible: list[str], proven: set[str], separator: str) -> str:
    """Settle whether 1.234 is about one or about a thousand, by the separator and the others."""
    if len(possible) == 1 or (marked := column[column.str.contains("[.,]", na=False)]).empty:
        return possible[0]
    written, usual = "." if "." in marked.iloc[0] else ",", "," if separator == ";" else "."
    # A thousands mark needs the separator's word too, as a list such as "1,2" can mislead.
    if proven in ({written}, {usual}):
        return next(iter(proven))
    if not proven and (usual == written or separator == ","):
        return usual
    raise _bad_cell(marked, "whose mark could be for decimals or for thousands. Say with --decimal")


def _to_numbers(column: pd.Series, mark: str) -> pd.Series:
    if mark == ",":
        column = column.str.replace(".", "").str.replace(",", ".")
    try:
        numbers = column.astype("double[pyarrow]")
    except ValueError:
        column = column.str.replace(f"[,{_SPACES}]", "", regex=True).str.replace("−", "-")
        numbers = column.astype("double[pyarrow]")
    whole = all(
        p.str.fullmatch("[-+]?[0-9]{1,18}", na=False).all() for p in (column.head(), column)
    )
    return column.astype("int64") if whole else numbers.astype("float64")


def _from_words(text: pd.Series, values: pd.Series) -> pd.Series:
    distinct = values.drop_duplicates()
    if distinct.str.lower().isin(["true", "false"]).all():
        truth = (values.str.lower() == "true").astype("boolean").reindex(text.index)
        return truth if truth.hasnans else truth.astype(bool)
    if (dates := _dates(distinct)) is not None:
        return values.map(dates.set_axis(distinct)).reindex(text.index)
    numeric = _is_number(distinct)
    if numeric.any() and len(distinct) <= 2 * _FEW and distinct.str.fullmatch(_BAND).all():
        if text.str.casefold().eq("none").any():  # Among bands it is a level too.
            return text
        places = distinct.str.extract("([0-9]+)")[0].astype(float) + 0.5 * ~numeric
        order = (places - distinct.str.match("[<≤]")).argsort()
        return values.reindex(text.index).astype(pd.CategoricalDtype(distinct.iloc[order], True))
    _refuse_near_misses(values, distinct)
    return text


def _dates(distinct: pd.Series) -> pd.Series | None:
    """Read dates that can mean one thing only: by their form, or as some day is over 12."""
    zoned = bool(distinct.str.contains(":.*[-+Z]").any())
    if (plain := distinct.str.fullmatch(_PLAIN_DATE)).all():
        form = (
            "ISO8601" if distinct.str.match("[0-9]{4}-[0-9]{2}-[0-9]{2}[^M]*$").all() else "mixed"
        )
        dates = pd.to_datetime(distinct, format=form, utc=zoned, errors="coerce")
    elif (either := distinct.str.fullmatch(_DAY_OR_MONTH_FIRST)).all():
        over = (distinct.str.extract("([0-9]+).([0-9]+)").astype(int) > 12).any()
        if over.sum() != 1:
            if len(distinct) <= _FEW:
                return None
            raise _bad_cell(distinct, "with the day or the month first. Write year-month-day")
        dates = pd.to_datetime(
            distinct, format="mixed", dayfirst=over[0], utc=zoned, errors="coerce"
        )
    elif len(distinct) > _FEW and (plain | either).mean() > 0.9:
        odd = distinct[~(plain if plain.mean() > either.mean() else either)]
        raise _bad_cell(odd, "in a column of dates. Write each as year-month-day: 2024-01-31")
    else:
        return None
    if dates.hasnans:
        raise _bad_cell(distinct[dates.isna()], "which is no date")
    return dates


def _refuse_near_misses(values: pd.Series, distinct: pd.Series) -> None:
    """Refuse what would make sense as numbers or as fewer levels, but for a few cells."""
    numeric = _is_number(values)
    if numeric.all():
        odd = min((~values.str.fullmatch(rule) for rule in _NUMBER.values()), key=np.sum)
        raise _bad_cell(
            values[odd] if odd.any() else values,
            "among numbers with the other decimal mark. Use one mark",
        )
    if numeric.mean() >= 0.5 or numeric[distinct.index].mean() > 0.5:
        advice = "Correct it, or leave the cell empty. If these are levels, write them all as words"
        raise _bad_cell(values[~numeric], f"among numbers. {advice}")
    measured = len(distinct) > _FEW or distinct.str.contains("[0-9][.,][0-9]|[$€£¥₹%]").all()
    if measured and distinct.str.fullmatch(_DRESSED).mean() > 0.5:
        raise _bad_cell(values[~numeric], "which is not a plain number. Remove units and signs")
    # Where case is all that tells the levels apart, as with genotypes, it is meant.
    folded = distinct.str.normalize("NFKC").str.lower().str.rstrip(".")
    if len(twins := distinct[folded.duplicated()]) and (
        folded.nunique() > 1 or len(folded.iloc[0]) > 2
    ):
        first = distinct[folded == folded[twins.index[0]]].iloc[0]
        raise _bad_cell(twins, f"and {first!r} before it. Spell each level one way")


def _refuse_summary_word(cells: pd.DataFrame, used: Collection[str]) -> None:
    for name, column in cells.items() if len(cells) > 1 else ():
        words = ["total", "totals", "grand total", *["sum", "average"] * (name in used)]
        for end in (column.tail(1), column.head(1)):
            cell = end.fillna("").iloc[0]
            if cell.casefold().rstrip(":") in words and (column == cell).sum() == 1:
                raise _bad_cell(end, "so that row is a summary and not data. Remove it")


def _refuse_sum(numbers: pd.Series, text: pd.Series) -> pd.Series:
    above = numbers[:-1]
    if (
        (above > 0).sum() > _FEW
        and np.isclose(above.sum(), numbers.iloc[-1], 1e-6, 0)
        and above.min() >= 0
    ):
        raise _bad_cell(text.tail(1), "the sum of the rest, so that row is a summary. Remove it")
    return numbers


def _bad_cell(cells: pd.Series, problem: str) -> CausalvizError:
    value, row = cells.iloc[0][:40], cells.index[0] + 1
    return CausalvizError(f"the column {cells.name!r} has {value!r} in data row {row}, {problem}.")
