"""Load a model that is named on a command line, running no code from a file unless allowed."""

from __future__ import annotations

import json
import os
import pkgutil
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Any

from causalviz.errors import CausalvizError, list_names

PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib"}

_IMPORT_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_FORMATS = (
    "a LightGBM text file, an XGBoost JSON or UBJSON file, a CatBoost file, a skops file, "
    "package.module:name, or with --allow-pickle a pickle or joblib file"
)


def load_model(
    source: str,
    *,
    allow_pickle: bool = False,
    trust: Sequence[str] = (),
    missing: float | None = None,
) -> Any:
    """Load a model from a file, or import it if `source` reads ``package.module:name``.

    A file's first bytes give its format, so a pickle under another suffix is still refused.

    Parameters
    ----------
    source : str
    allow_pickle : bool
        Load pickle and joblib files, which can run any code.
    trust : sequence of str
        Types that a skops file may hold, beyond those that skops itself trusts.
    missing : float, optional
        The number that stood for a missing value when an XGBoost model was fitted.

    Examples
    --------
    >>> from causalviz.io.models import load_model
    >>> load_model("statistics:fmean")([1, 3])
    2.0
    """
    model = _load(source, allow_pickle, trust)
    if missing is not None:
        if not hasattr(model, "get_booster"):
            raise CausalvizError("--missing is for XGBoost, whose files do not hold that setting.")
        model = copy(model)
        model.missing = missing
    return model


def _load(source: str, allow_pickle: bool, trust: Sequence[str]) -> Any:
    path = Path(source)
    if is_import_name(source) and not path.exists():
        return _import(source)
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith((b"tree\n", b"tree\r")):
        return _load_lightgbm(path)
    if start.startswith(b"CBM1"):
        return _load_catboost(path, "cbm")
    if re.match(rb'\s*\{\s*"(ctr_data|features_info|model_info)"', start):
        return _load_catboost(path, "json")
    if start.startswith(b"{"):
        return _load_xgboost(path)
    if start.startswith(b"PK"):
        return _load_skops(path, trust)
    if allow_pickle:
        with _reading(path, "a pickle or joblib file"):
            return import_module("joblib").load(path)
    if start.startswith(b"\x80") or PICKLE_SUFFIXES & {s.lower() for s in path.suffixes}:
        raise CausalvizError(
            f"{path} is a pickle or joblib file, and loading one runs whatever code it holds. "
            "If you trust its source, pass --allow-pickle."
        )
    raise CausalvizError(f"{path} is not a model in a known format. Pass {_FORMATS}.")


def load_functions(sources: Mapping[str, str]) -> dict[str, Any]:
    """Import the function of each derived node."""
    for name, source in sources.items():
        if not is_import_name(source):
            raise CausalvizError(
                f"name the function of {name} as package.module:name, not {source!r}."
            )
    return {name: _import(source) for name, source in sources.items()}


def is_import_name(source: str) -> bool:
    return _IMPORT_NAME.fullmatch(source) is not None


def response_named(typed: str | None, model: Any, outcome: Any) -> Any:
    """Read a class or an output's number from the text that names it."""
    unmodelled = model is None and typed is not None and outcome is not None
    for level in outcome.unique() if unmodelled else getattr(model, "classes_", ()):
        if str(level) == typed:
            return level
    return int(typed) if typed and typed.isdecimal() else typed


def _import(source: str) -> Any:
    # As under `python -m`: a console script would otherwise not find the user's own modules.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return pkgutil.resolve_name(source)
    except Exception as error:  # Importing runs the user's code, which can raise anything.
        raise CausalvizError(f"cannot import {source}: {type(error).__name__}: {error}") from error


def _library(name: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        package = name.partition(".")[0]
        raise CausalvizError(f"reading {path} needs {package}: pip install {package}") from error


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Name the file in whatever its library raises, without any native stack trace."""
    try:
        yield
    except Exception as error:
        cause = str(error).partition("\n")[0][:300] or type(error).__name__
        raise CausalvizError(f"cannot read {path} as {kind}: {cause}") from error


def _load_lightgbm(path: Path) -> Any:
    lightgbm = _library("lightgbm", path)
    with _reading(path, "a LightGBM model"):
        text = path.read_text(encoding="utf-8")
        # LightGBM's own parser ends the process, with no exception, on a file cut short.
        if "\nend of trees" not in text:
            raise ValueError("the file is cut short")
        return lightgbm.Booster(model_str=text)


def _load_xgboost(path: Path) -> Any:
    xgboost = _library("xgboost", path)
    with _reading(path, "an XGBoost model"):
        saved = bytearray(path.read_bytes())
        booster = xgboost.Booster(model_file=saved)
        objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
        kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
        classifies = objective.startswith(("binary:logistic", "multi:")) and kind != "regressor"
        # Unlike a bare booster, these give class probabilities and honour early stopping. Any
        # other objective gives a number, whichever class it was saved from.
        model = xgboost.XGBClassifier() if classifies else xgboost.XGBRegressor()
        booster.set_attr(scikit_learn=None)
        model.load_model(booster.save_raw())
        return model


def _load_catboost(path: Path, form: str) -> Any:
    catboost = _library("catboost", path)
    with _reading(path, "a CatBoost model"):
        model = catboost.CatBoost().load_model(str(path), form)
        loss = model.get_all_params().get("loss_function", "")
        # The plain class predicts margins. These two undo the link, as the fitted model did.
        if len(model.classes_) or "CrossEntropy" in loss:
            return catboost.CatBoostClassifier().load_model(str(path), form)
        if loss.startswith(("Poisson", "Tweedie", "RMSEWithUncertainty")):
            return catboost.CatBoostRegressor(loss_function=loss).load_model(str(path), form)
        return model


def _load_skops(path: Path, trust: Sequence[str]) -> Any:
    skops = _library("skops.io", path)
    with _reading(path, "a skops file"):
        untrusted = [name for name in skops.get_untrusted_types(file=path) if name not in trust]
        if not untrusted:
            return skops.load(path, trusted=list(trust))
    raise CausalvizError(
        f"{path} holds {list_names(untrusted)}, which skops does not trust by default. "
        f"If you trust its source, pass {' '.join(f'--trust {name}' for name in untrusted)}"
    )
