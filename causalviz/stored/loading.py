"""Read a stored verdict, explanation or collection, with its labels as they were stored."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from causalviz.errors import CausalvizError
from causalviz.estimands import METHODS
from causalviz.graph import Graph
from causalviz.identify import Verdict
from causalviz.identify.question import Question
from causalviz.io.text import read_utf8
from causalviz.results.collections import Decomposition, Explanations
from causalviz.results.condition import FORMAT_VERSION, Condition
from causalviz.results.explanation import Explanation
from causalviz.results.storing import Record, read_state
from causalviz.stored.version_1 import VerdictWithoutGraph, state_of_version_1

MAX_SIZE = 500_000_000


def load(path: str | os.PathLike[str] | Mapping[str, Any]) -> Any:
    """Read what ``to_dict()`` or ``causalviz explain --out FILE.json`` stored.

    The result prints, plots, gives contrasts and makes a report. Nothing is judged again. Version 1
    held no graph and no covariance, so those are reported as absent.

    Parameters
    ----------
    path : str, path or dict

    Returns
    -------
    Explanation, Explanations or Verdict

    Examples
    --------
    >>> import numpy as np, pandas as pd, causalviz as cv
    >>> data = pd.DataFrame({"x": np.random.default_rng(0).integers(2, size=200)})
    >>> stored = cv.explain(lambda rows: 3 * rows.x, data, "x", "x").to_dict()
    >>> cv.load(stored).contrast(0, 1).estimate
    3.0
    """
    name = "This" if isinstance(path, Mapping) else os.fspath(path)
    try:
        return _result(
            deepcopy(dict(path))
            if isinstance(path, Mapping)
            else json.loads(read_utf8(path, MAX_SIZE))
        )
    except CausalvizError as error:
        raise CausalvizError(f"{name} cannot be loaded: {error}") from None
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise CausalvizError(f"{name} is not a JSON result of causalviz: {cause}.") from None


def _result(record: Record) -> Any:
    if record["version"] not in range(1, FORMAT_VERSION + 1):
        raise CausalvizError(
            f"its format is version {record['version']!r}, and this release reads 1 to "
            f"{FORMAT_VERSION}."
        )
    if "claims" in record:
        raise CausalvizError("it is the output of `causalviz check`. Read it with json.load.")
    if "explanations" not in record:
        return _explanation(record) if "curve" in record else _verdict(record)
    members = {member.pop("name"): _explanation(member) for member in record["explanations"]}
    kind = Decomposition if record["key"] == "effect" and len(members) == 3 else Explanations
    return kind(members, record["key"], record.get("skipped", {}), record.get("withheld", 0))


def _verdict(record: Record) -> Any:
    conditions = tuple(map(Condition.from_dict, record["conditions"]))
    if record["version"] == 1:
        return VerdictWithoutGraph(record, conditions)
    asked = record["asked"]
    question = Question(
        Graph(record["graph"]),
        record["feature"],
        tuple(record["inputs"]),
        record["outcome"],
        asked["effect"],
        METHODS.get(asked["method"]),
        record["by"],
        named=asked["inputs_named"],
        instrument=asked["instrument"],
    )
    adjust_for = None if record["adjust_for"] is None else tuple(record["adjust_for"])
    verdict = Verdict(question, METHODS.get(record["method"]), adjust_for, conditions)
    vars(verdict)["remedies"] = tuple(record["remedies"])
    return verdict


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StoredExplanation(Explanation):
    """An explanation whose words are those in its `record`."""

    record: Record

    @property
    def description(self) -> str:
        return self.record["description"]

    def _record(self) -> Record:
        return deepcopy(self.record) if self.record["version"] == 1 else super()._record()


def _explanation(record: Record) -> Explanation:
    state = state_of_version_1(record) if record["version"] == 1 else read_state(record)
    for name in ("model_curve", "data_curve"):
        state[name] = record.get(name) and _explanation(record[name])
    result = StoredExplanation(
        record=record,
        kept_label=record["label"],
        verdict=_verdict(record["verdict"]),
        conditions=tuple(map(Condition.from_dict, record["conditions"])),
        source=record["source"],
        axis_label=record["scale"],
        n_rows=record["n_rows"],
        seed=record["seed"],
        **{"notes": tuple(record["notes"]), **state},
    )
    if {record["causal"], record["label"].startswith("Causal")} != {result.causal}:
        raise CausalvizError(f"the label of {result.feature} does not follow from its conditions.")
    if result.data_curve is not None:
        object.__setattr__(result, "model_curve", _explanation(record | {"data_curve": None}))
    return result
