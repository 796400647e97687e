import re

import causalviz as cv
from causalviz.cli import main
from causalviz.cli.demo import COLUMNS


def test_the_demo_shows_a_repair_a_refusal_and_a_robustness_value(tmp_path, capsys):
    folder = tmp_path / "new" / "demo"
    assert main(["demo", "--out", str(folder)]) == 0
    printed = capsys.readouterr().out
    assert "age: Causal: total effect of age on progression" in printed
    assert "blocks bmi <- lifestyle -> progression" in printed
    # What the README says of its picture.
    effect = float(re.search(r"from 38 to 59: (\S+)", printed)[1])
    assert float(re.search(r"Plain partial dependence shows (\S+),", printed)[1]) < effect / 2
    assert "must explain at least 11%" in printed
    assert "measure lifestyle" in printed
    for name in ["graph", "highlights", *COLUMNS.values()]:
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert "lifestyle is unmeasured" in (folder / "report.html").read_text(encoding="utf-8")
    assert cv.read_graph(folder / "diabetes.dagitty") == cv.example_graph("diabetes")
