"""The glossary defines each word of art that the source can print."""

import ast
import re
from pathlib import Path
from typing import get_args

import pytest

from causalviz.estimands import METHODS, Effect, Population
from causalviz.results.comparison import Agreement
from causalviz.results.condition import Status

ROOT = Path(__file__).parents[1]
MODULES = {
    path.relative_to(ROOT / "causalviz").as_posix(): ast.parse(path.read_text("utf-8"))
    for path in sorted((ROOT / "causalviz").rglob("*.py"))
}
MAKES_A_CONDITION = re.compile(r"Condition(\.(holds|fails|assumed))?")


def entries(*headings):
    """Collect the terms in the first column of the tables whose headings start so."""
    sections = (ROOT / "docs" / "glossary.md").read_text("utf-8").split("\n## ")
    text = "\n".join(section for section in sections if section.startswith(headings))
    cells = " ".join(re.findall(r"^\| (.*?) \|", text, re.MULTILINE))
    return {code or bold for code, bold in re.findall(r"`(.*?)`|\*\*(.*?)\*\*", cells)}


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def strings(expressions):
    return {e.value for e in expressions if isinstance(e, ast.Constant) and type(e.value) is str}


def keys(tree):
    return strings(key for mapping in nodes(tree, ast.Dict) for key in mapping.keys)


def function(module, name):
    (found,) = (node for node in nodes(MODULES[module], ast.FunctionDef) if node.name == name)
    return found


def condition_names():
    """Read the name in each call that makes a condition. One that cannot be read is an error."""
    # These take their names from the keys of a dict, or from their callers.
    names = keys(function("identify/mediation.py", "separations"))
    names |= keys(function("claims/on_data.py", "_bounds"))
    passed_on = {"identify/mediation.py", "claims/on_data.py", "identify/witness.py"}
    for module, tree in MODULES.items():
        constants = {ast.unparse(a.targets[0]): a.value for a in tree.body if type(a) is ast.Assign}
        for call in nodes(tree, ast.Call):
            called = ast.unparse(call.func)
            if called == "judge" or MAKES_A_CONDITION.fullmatch(called):
                given = call.args[1 if called == "judge" else 0]
                name = strings([constants.get(ast.unparse(given), given)])
                assert name or module in passed_on, f"{module}: which is {ast.unparse(given)}?"
                names |= name
    return names


def roles():
    roles_of = function("identify/roles.py", "roles_of")
    return keys(roles_of) | strings(ast.walk(roles_of.body[-1]))


def controls():
    tree = MODULES["identify/good_controls.py"]
    pairs = [r.value.elts for r in nodes(tree, ast.Return) if isinstance(r.value, ast.Tuple)]
    return strings(kind for kind, _ in pairs)


def test_the_source_is_read_in_each_way_that_it_names_things():
    assert condition_names() > {"back-door", "overlap", "mediator-outcome", "sign", "consistency"}
    assert roles() > {"collider", "bystander"}
    assert controls() > {"needed", "harmful"}


def test_every_condition_has_an_entry():
    defined = entries("Conditions", "Assumptions", "Claims", "Sensitivity")
    assert condition_names() - defined == set()


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("Methods", lambda: {*METHODS, "difference"}),
        ("Roles", roles),
        ("Controls", controls),
        ("Statuses", lambda: get_args(Status)),
        ("Model fit", lambda: get_args(Agreement)),
        ("Populations", lambda: map(str, Population)),
        ("The question", lambda: (f"{effect} effect" for effect in Effect)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_word_has_an_entry_under_its_heading(heading, words):
    assert set(words()) - entries(heading) == set()
