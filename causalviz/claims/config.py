"""Read ``[[tool.causalviz.claims]]`` from a TOML file."""

import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from causalviz.claims.claim import Claim, stated_effect
from causalviz.errors import CausalvizError, unknown_name
from causalviz.io.models import is_import_name
from causalviz.io.reading import Reading
from causalviz.io.text import read_utf8

MAX_SIZE = 1_000_000
_TABLE = "[[tool.causalviz.claims]]"
_REQUIRED = ("graph", "feature", "effect")
_READING = ("sheet", "encoding", "sep", "decimal")
_LOADING, _OPTIONS = ("allow_pickle", "trust", "missing"), ("response", "derived", "seed")
_NAMES = (list, 'a list of names, as in ["age", "sex"]')
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(
        (
            *("graph", "effect", "name", "outcome", "method", "instrument", "data", "model"),
            *("population", "weights", "counts", "model_fit", "sign", "expect_failure", *_READING),
        ),
        (str, "text in quotes"),
    ),
    **dict.fromkeys(("at_least", "at_most", "robustness", "missing"), ((int, float), "a number")),
    **dict.fromkeys(("on_model", "allow_pickle"), (bool, "true or false, with no quotes")),
    "feature": ((str, list), 'a name in quotes, a list of names, or "*"'),
    "cluster": ((str, int), "a column's name in quotes, or the length of a block of rows"),
    "inputs": _NAMES,
    "trust": _NAMES,
    "between": (list, "a list of two values, as in [0, 1]"),
    "response": ((str, int), "a class"),
    "seed": (int, "a whole number"),
    "derived": (dict, 'a table, as in { bmi = "module:function" }'),
}
_HEADING = re.compile(r"\s*\[\[\s*tool\s*\.\s*causalviz\s*\.\s*claims\s*\]\]")


def read_claims(path: Path) -> list[Claim]:
    """Read every claim. Their paths are relative to the file's folder."""
    text = read_utf8(path, MAX_SIZE)
    try:
        tables = _claim_tables(tomllib.loads(text))
    except RecursionError:
        raise CausalvizError(f"{path}: its brackets nest too deeply.") from None
    except CausalvizError as error:
        raise CausalvizError(f"{path}: {error}") from None
    except ValueError as error:
        raise CausalvizError(f"{path} is not valid TOML: {error}.") from None
    claims, lines = [], [n for n, line in enumerate(text.split("\n"), 1) if _HEADING.match(line)]
    for number, table in enumerate(tables, start=1):
        try:
            line = lines[number - 1] if len(lines) == len(tables) else None
            claims.append(_claim(table, path, line))
        except CausalvizError as error:
            raise CausalvizError(f"{path}, claim {number}: {error}") from None
    return claims


def _claim_tables(document: dict[str, Any]) -> list[dict[str, Any]]:
    tools = _table(document.get("tool"))
    # A claim under a mistyped heading would go untested while the others pass.
    for prefix, table in (("", document), ("tool.", tools)):
        for key, value in table.items():
            near = get_close_matches(key.lower(), ["causalviz"], cutoff=0.8)
            if near and "claims" in _table(value) and prefix + key != "tool.causalviz":
                raise CausalvizError(f"[[{prefix}{key}.claims]] should be {_TABLE}.")
    settings = _table(tools.get("causalviz"))
    for key in settings:
        if key != "claims" and key not in _TYPES:
            raise unknown_name(key, ["claims", *_TYPES], "the keys of [tool.causalviz]")
    tables = settings.pop("claims", None)
    if not tables:
        raise CausalvizError(f"there are no claims. Add a {_TABLE} table, or name a graph file.")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise CausalvizError(f"each claim must be a table headed {_TABLE}, with double brackets.")
    # A claim's own target replaces the default one, of either kind.
    untargeted = {
        key: value for key, value in settings.items() if key not in ("outcome", "on_model")
    }
    return [
        (untargeted if "outcome" in own or own.get("on_model") else settings) | own
        for own in tables
    ]


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _claim(table: dict[str, Any], path: Path, line: int | None) -> Claim:
    for key, value in table.items():
        if key not in _TYPES:
            raise unknown_name(key, _TYPES, "the keys of a claim")
        kind, wording = _TYPES[key]
        items = (
            value
            if isinstance(value, list) and key != "between"
            else [value] * isinstance(value, str)
        )
        if not isinstance(value, kind) or not all(_is_text(item) for item in items):
            raise CausalvizError(f"{key} must be {wording}, not {value!r}.")
    for key in _REQUIRED:
        if key not in table:
            choices = ' It is "total" or "direct".' if key == "effect" else ""
            raise CausalvizError(f"the key {key!r} is required.{choices}")
    stated_effect(table["effect"])
    table = {
        key: tuple(value) if isinstance(value, list) else value for key, value in table.items()
    }
    for key in ("graph", "data", "model"):
        if key in table and not (key == "model" and is_import_name(table[key])):
            table[key] = path.parent / table[key]
    reading, loading, options = (
        {key: table.pop(key) for key in keys if key in table}
        for keys in (_READING, _LOADING, _OPTIONS)
    )
    return Claim(
        **table,
        reading=Reading(**reading),
        loading=loading,
        options=options,
        source=(path.as_posix(), line),
    )


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value
