"""Read ``[[tool.causalviz.claims]]`` from a TOML file."""

import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from causalviz.claims.claim import Claim, stated_effect, stated_population
from causalviz.errors import CausalvizError, unknown_name
from causalviz.io.reading import Reading
from causalviz.io.text import read_utf8

MAX_SIZE = 1_000_000
_TABLE = "[[tool.causalviz.claims]]"
_REQUIRED = ("graph", "feature", "effect")
_READING = ("sheet", "encoding", "sep", "decimal")
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(
        (*_REQUIRED, "name", "outcome", "method", "data", "population", *_READING),
        (str, "text in quotes"),
    ),
    "cluster": ((str, int), "a column's name in quotes, or the length of a block of rows"),
    "inputs": (list, 'a list of names, as in ["age", "sex"]'),
    "on_model": (bool, "true or false, with no quotes"),
}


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
    claims = []
    for number, table in enumerate(tables, start=1):
        try:
            claims.append(_claim(table, path.parent))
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
        if key != "claims":
            raise unknown_name(key, ["claims"], "the keys of [tool.causalviz]")
    tables = settings.get("claims")
    if not tables:
        raise CausalvizError(f"there are no claims. Add a {_TABLE} table, or name a graph file.")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise CausalvizError(f"each claim must be a table headed {_TABLE}, with double brackets.")
    return tables


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _claim(table: dict[str, Any], folder: Path) -> Claim:
    for key, value in table.items():
        if key not in _TYPES:
            raise unknown_name(key, _TYPES, "the keys of a claim")
        kind, wording = _TYPES[key]
        items = value if isinstance(value, list) else [value] if kind is str else []
        if not isinstance(value, kind) or not all(_is_text(item) for item in items):
            raise CausalvizError(f"{key} must be {wording}, not {value!r}.")
    for key in _REQUIRED:
        if key not in table:
            choices = ' It is "total" or "direct".' if key == "effect" else ""
            raise CausalvizError(f"the key {key!r} is required.{choices}")
    stated_effect(table["effect"])
    stated_population(table.get("population", "all"))
    paths: dict[str, Any] = {key: folder / table[key] for key in ("graph", "data") if key in table}
    inputs: dict[str, Any] = {"inputs": tuple(table["inputs"])} if "inputs" in table else {}
    reading = Reading(**{key: table.pop(key) for key in _READING if key in table})
    return Claim(**(table | paths | inputs), reading=reading)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value
