"""Run every notebook, and its answers. ``python tests/test_notebooks.py`` saves fresh outputs."""

import re
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
# Numbers that a notebook's prose quotes from a published source.
PUBLISHED = {"4-quitting-smoking": "gives 3.52 kg", "5-when-the-data-say-no": "1794"}
VERDICT = re.compile(r"Not causal|Causal|Not identified|Identified|exit code \d")
# A last cell, which prints nothing unless an answer's output is not the one on the page.
CHECK_ANSWERS = """
import doctest
answers = doctest.DocTestParser().get_doctest({page!r}, globals(), "answers", None, 0)
flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
assert doctest.DocTestRunner(verbose=False, optionflags=flags).run(answers).attempted
"""


def execute(notebook, folder):
    options = {"record_timing": False, "coalesce_streams": True, "timeout": 600}
    return NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options).execute()


def outputs(cells):
    return [output for cell in cells for output in cell.get("outputs", ())]


def text(cells):
    return "\n".join(
        o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs(cells)
    )


def figures(cells):
    return sum("image/png" in output.get("data", ()) for output in outputs(cells))


def answers_to(path):
    sections = (FOLDER / "answers.md").read_text("utf-8").split("\n## ")
    (section,) = (own for own in sections if f"({path.name})" in own.partition("\n")[0])
    return section


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_and_its_answers_reach_the_verdicts_that_they_show(path, tmp_path):
    saved, notebook = nbformat.read(path, 4).cells, nbformat.read(path, 4)
    page = re.sub(r"```\w*", "", answers_to(path))
    notebook.cells.append(nbformat.v4.new_code_cell(CHECK_ANSWERS.format(page=page)))
    *fresh, answers = execute(notebook, tmp_path).cells
    # A figure that fails as it is shown leaves an error among the outputs, and raises nothing.
    assert not [output for output in outputs(fresh) if output.output_type == "error"]
    assert VERDICT.findall(text(fresh)) == VERDICT.findall(text(saved))
    assert figures(fresh) == figures(saved) > 0
    assert PUBLISHED.get(path.stem, "") in text(fresh)
    assert "Warning" not in text(saved)
    assert not text([answers]), text([answers])


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_listed_and_ends_in_exercises_that_are_answered_elsewhere(path):
    last = nbformat.read(path, 4).cells[-1].source
    asked = re.findall(r"^(\d+)\. ", last.partition("## Exercises")[2], re.MULTILINE)
    assert asked
    assert asked == re.findall(r"^\*\*(\d+)\.\*\*", answers_to(path), re.MULTILINE)
    assert f"({path.name})" in (FOLDER / "README.md").read_text("utf-8")


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or NOTEBOOKS):
        with tempfile.TemporaryDirectory() as folder:
            nbformat.write(execute(nbformat.read(path, 4), folder), path)
        print("Saved", path.name)
