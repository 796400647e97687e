import io
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from causalviz import CausalvizError
from causalviz.io.reading import Reading
from causalviz.io.tables import read_table

PLAIN = "age,dose,arm\n31,0.5,low\n45,,None\n52,1250.25,high\n"
EUROPEAN = PLAIN.replace(",", ";").replace(".", ",")
TABLE = pd.DataFrame(
    {"age": [31, 45, 52], "dose": [0.5, np.nan, 1250.25], "arm": ["low", "None", "high"]}
)


@pytest.fixture
def read(tmp_path):
    def read(content, needed=None, name="data.csv", **reading):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, needed, Reading(**reading))

    return read


FORMS = {
    "plain": PLAIN,
    "european": EUROPEAN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "blank rows": "\n\n" + PLAIN.replace("\n", "\n\n,,\n  \n"),
    "title": "Trial 7, wave 2\n\n" + PLAIN,
    "windows title": ("\ufeffTrial 7\n\n" + PLAIN).replace("\n", "\r\n"),
    "padded title": "Trial 7;;\n;;\n" + EUROPEAN,
    "excel hint": "sep=;\n" + EUROPEAN,
    "empty column": PLAIN.replace("\n", ",\n"),
    "spaces": PLAIN.replace(",", " , "),
    "thousands": PLAIN.replace("1250.25", '"1,250.25"'),
    "european thousands": EUROPEAN.replace("1250", "1.250"),
    "quoted commas": PLAIN.replace("1250.25", '"1250,25"').replace("0.5", '"0,5"'),
    "stata missing": PLAIN.replace(",,", ",.,"),
    "sql missing": PLAIN.replace(",,", r",\N,"),
    "utf-16": PLAIN.encode("utf-16"),
    "r missing": PLAIN.replace(",,", ",NA,"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("needed", [None, ["age", "dose"]])
def test_every_way_of_saving_gives_the_same_table(read, form, needed):
    pd.testing.assert_frame_equal(read(FORMS[form], needed), TABLE)


def test_parquet_keeps_a_named_index_as_a_column(read):
    pd.testing.assert_frame_equal(read(TABLE.set_index("age").to_parquet()), TABLE)


def test_numbers_are_read_exactly(read):
    values = np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-100, 100)
    assert read(pd.DataFrame({"x": values}).to_csv())["x"].tolist() == values.tolist()


def test_headers_match_needed_names_in_any_case(read):
    assert list(read(PLAIN.upper(), ["age", "dose"])) == ["age", "dose", "ARM"]


def test_a_column_that_is_not_needed_cannot_stop_the_run(read):
    assert read("x,note\n1,2\n2,3\n3,oops", ["x"])["note"].tolist() == ["2", "3", "oops"]


def test_other_columns_settle_what_a_mark_means(read):
    assert read("a;b\n1.234;0,5\n2.500;1,5")["a"].tolist() == [1234, 2500]
    assert read("a;b\n1.234;0.5\n2.500;1.5")["a"].tolist() == [1.234, 2.5]


def test_truth_values_dates_and_short_codes(read):
    frame = read("ill,seen,gene\nTRUE,2024-01-31,Aa\nfalse,,AA")
    assert frame["ill"].tolist() == [True, False]
    assert frame["seen"].tolist() == [pd.Timestamp(2024, 1, 31), pd.NaT]
    assert frame["gene"].tolist() == ["Aa", "AA"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN.replace("45", "4S"), "'age' has '4S' in data row 2"),
        (PLAIN + "age,dose,arm\n", "'age' has 'age' in data row 4"),
        ("x,y\n" + "<LOD,1\n" * 9 + "0.1,1\n0.2,1", "'<LOD'"),
        ("x,y\n$1.50,1\n$2,1", "not a plain number"),
        ("x;y\n1,5;1\n2.5;1\n3,5;1", "'2.5' .* other decimal mark"),
        ('x,y\n1.234,"1,2"\n2.345,3', "decimals or for thousands"),
        ("x;y\n1.234;1\n2.345;1", "decimals or for thousands"),
        ("x,y\n" + "".join(f"{day}/1/2024,1\n" for day in range(1, 13)), "year-month-day"),
        ("x,y\n2024-02-30,1", "no date"),
        (PLAIN + "60,1,Low", "'Low' .* 'low' before it"),
        (PLAIN + "60,1,5,low", "has 4 cells"),
        (PLAIN + "Source: the ward", "has 1 cell"),
        (PLAIN + "Total,1250.75,", "summary"),
        (PLAIN.replace("None", '"None'), "quote is never closed"),
        (PLAIN.replace("arm", "age"), "two columns are named 'age'"),
        (PLAIN.partition("\n")[2], "should name every column"),
        ('id\tage\tnote\n1\t30\t"fine\n2\t40\tok\n3\t50\t5" nail\n4\t6\tok', "quote"),
        ("age,city\n30,Rome\n40,Oslo\n70,Total", "'city' has 'Total' in data row 3"),
        ("n,city\n" + "3,Rome\n" * 12 + "36,Gesamt", "'36' in data row 13, the sum"),
        ("smoker,x\nyes,1\nno,1\nNo,1", "'No' in data row 3, and 'no'"),
        ("age,dose\n", "no rows"),
        ("age,dose", "no rows"),
        ("", "no header"),
        (PLAIN.encode("utf-16-le"), "--encoding"),
        (b"PAR1 but no more", "[Pp]arquet"),
        (pd.DataFrame({"x": [f"{k}.5" for k in range(20)]}).to_parquet(), "stored as text"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "file",
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(CausalvizError, match=f"data.csv.*{message}"):
        read(content)


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2)


WRITERS = {
    "a.xlsx": lambda path: workbook(path, notes=pd.DataFrame({"said": ["hello"]}), data=TABLE),
    "a.dta": lambda path: TABLE.astype({"dose": "float32", "arm": "category"}).to_stata(
        path, write_index=False
    ),
    "a.sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "a.feather": TABLE.to_feather,
    "folder": lambda path: TABLE.to_parquet(path, partition_cols=["age"]),
    **{
        f"a.csv.{kind}": lambda path: TABLE.to_csv(path, index=False)
        for kind in ("gz", "bz2", "xz", "zip")
    },
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    found = read_table(tmp_path / name, ["age", "dose"])
    pd.testing.assert_frame_equal(found, TABLE, check_like=True, check_dtype=name != "folder")


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_r_writes_no_heading_over_its_row_names(read, separator):
    text = '"age" "dose" "arm"\n"1" 31 0.5 "low"\n"2" 45 NA "None"\n"3" 52 1250.25 "high"\n'
    found = read(text.replace(" ", separator), ["age", "dose"])
    pd.testing.assert_frame_equal(found[list(TABLE)], TABLE)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    pd.testing.assert_frame_equal(read_table("-"), TABLE)


def test_options_settle_what_a_file_cannot(read, tmp_path):
    assert read("x;y\n1.234;1\n2.345;1", decimal=",").x.tolist() == [1234, 2345]
    assert read("x:y\n1:2", sep=":").y.tolist() == [2]
    assert read("x\nМир".encode("cp1251"), encoding="cp1251").x.tolist() == ["Мир"]
    for encoding in ("utf-8", "cp1252"):
        assert read("x\nZürich €".encode(encoding)).x.tolist() == ["Zürich €"]
    workbook(tmp_path / "a.xlsx", spring=TABLE, autumn=TABLE[:2])
    assert len(read_table(tmp_path / "a.xlsx", ["age"], Reading(sheet="autumn"))) == 2
    with pytest.raises(CausalvizError, match="spring and autumn with --sheet"):
        read_table(tmp_path / "a.xlsx", ["age"])


@pytest.mark.parametrize(
    "dates",
    [
        ("2023/11/12", "2023/01/02"),
        ("12 Nov 2023", "2 January 2023"),
        ("12-Nov-23", "02-Jan-23"),
        ("12.11.2023", "02.01.2023", "13.01.2023"),
        ("11/12/2023", "1/2/2023", "1/13/2023"),
    ],
)
def test_dates_that_can_mean_one_thing(read, dates):
    found = read("\n".join(["seen,x", *(f"{date},1" for date in dates)])).seen
    assert found[:2].tolist() == [pd.Timestamp(2023, 11, 12), pd.Timestamp(2023, 1, 2)]


def test_months_bands_codes_and_a_quoted_na(read):
    frame = read('month,kids,code,region,hour\n2023-11,3+,038.9,"NA",07\n2023-12,0,38.9,NA,12')
    assert frame.month[0] == pd.Timestamp(2023, 11, 1)
    assert frame.kids.cat.categories.tolist() == ["0", "3+"]
    assert frame.code.tolist() == ["038.9", "38.9"]
    assert frame.region.fillna("missing").tolist() == ["NA", "missing"]
    assert frame.hour.tolist() == [7, 12]


def test_an_unused_column_neither_blocks_nor_sways(read):
    text = 'income,picks,picks\n"50,388","1,2",no\n"62,200",1,No'
    assert read(text, ["income"]).income.tolist() == [50388, 62200]
