"""A fitted statsmodels result, with the interface of a scikit-learn model."""

import re
from typing import Any

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError

# In a formula: a quoted column, any other string, or a name that is not a call, module or keyword.
_FORMULA_NAME = re.compile(
    r"""Q\(\s*(?:"([^"]*)"|'([^']*)')\s*\)|`([^`]*)`|"[^"]*"|'[^']*'"""
    r"""|(?<![\w.])([^\W\d]\w*)\b(?!\s*\(|\s*=[^=])"""
)


class StatsmodelsFit:
    """Predicts from a DataFrame of the model's variables, without the constant."""

    def __init__(self, result: Any) -> None:
        self._result, self._model = result, result.model
        self._kinds = {kind.__name__ for kind in type(self._model).__mro__}
        self._formula = getattr(self._model, "formula", None)
        self._formula = self._formula or getattr(self._model, "formula_linear", None)
        smoother = getattr(self._model, "smoother", None)
        self._smooth = [] if smoother is None else list(smoother.variable_names)

    @property
    def feature_names_in_(self) -> tuple[str, ...] | None:
        if (linear := self._linear_names) is None or self._smooth[:1] == ["x0"]:
            return None
        return tuple(dict.fromkeys([*linear, *self._smooth]))

    @property
    def _linear_names(self) -> list[str] | None:
        data = self._model.data
        if self._smooth and not self._terms:
            return []
        if self._formula:
            spec = getattr(data, "model_spec", None)
            used = getattr(spec, "required_variables", None) or {
                "".join(groups)
                for groups in _FORMULA_NAME.findall(str(self._formula).partition("~")[2])
            }
            return [name for name in data.frame if name in used]
        if (names := getattr(data.orig_exog, "columns", None)) is None:
            return None
        return [name for at, name in enumerate(names[: self._terms]) if at != data.const_idx]

    @property
    def _terms(self) -> int:
        """How many columns of the design are the user's own, and not an additive model's bases."""
        return self._model.k_exog_linear if self._smooth else self._model.exog.shape[1]

    @property
    def other_scale(self) -> str | None:
        """What is predicted, where that is not the outcome's mean."""
        if "PHReg" in self._kinds:
            return "log hazard ratio"
        # Asked about new rows, statsmodels takes their offset as 0 and their exposure as 1.
        shifts = (getattr(self._model, name, None) for name in ("offset", "exposure"))
        if not any(shift is not None and np.any(shift) for shift in shifts):
            return None
        link = getattr(getattr(self._model, "family", None), "link", None)
        if "CountModel" in self._kinds or type(link).__name__.lower() == "log":
            return "rate per unit of exposure"
        raise CausalvizError(
            "The model has an offset, which statsmodels leaves out when it predicts for new rows. "
            'Pass a function that puts it in: lambda rows: fit.predict(rows, offset=rows["..."]).'
        )

    def predict(self, frame: pd.DataFrame) -> Any:
        options: dict[str, Any] = {"pred_type": "lhr"} if "PHReg" in self._kinds else {}
        design = frame
        if self._smooth:
            # A smoother built on an array has made-up names, and takes the last of the inputs.
            named = self.feature_names_in_ is not None
            smooth = self._smooth if named else list(frame.columns[-len(self._smooth) :])
            options["exog_smooth"] = frame[smooth].to_numpy(dtype=float)
            if not self._terms:
                return self._result.predict(**options)
            design = frame[self._linear_names or [name for name in frame if name not in smooth]]
        if not self._formula:
            design = design.to_numpy(dtype=float, na_value=np.nan)
            at = self._model.data.const_idx
            if design.shape[1] + 1 == self._terms and at is not None:
                design = np.insert(design, at, self._model.exog[0, at], axis=1)
        answer = self._result.predict(exog=design, **options)
        return getattr(answer, "predicted_values", answer)


class StatsmodelsClassifier(StatsmodelsFit):
    """A result that gives a probability for each of some named classes."""

    def __init__(self, result: Any, classes: list[Any]) -> None:
        super().__init__(result)
        self.classes_ = classes

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        answer = np.asarray(self.predict(frame))
        # A binomial model of two named classes predicts the first, its "success".
        return answer if answer.ndim == 2 else np.column_stack([answer, 1 - answer])


def from_statsmodels(result: Any) -> StatsmodelsFit:
    """Wrap a result, with its classes under the names that the data gave them."""
    model = result.model
    if (labels := getattr(model, "labels", None)) is not None and hasattr(model, "k_levels"):
        return StatsmodelsClassifier(result, list(labels))
    if names := getattr(model, "_ynames_map", None):
        return StatsmodelsClassifier(result, [_level(name) for name in names.values()])
    ends = model.endog_names if isinstance(model.endog_names, list) else []
    levels = [found[1] for name in ends if (found := re.fullmatch(r".+?\[(.*)\]", name))]
    if len(levels) == 2:
        return StatsmodelsClassifier(result, list(map(_level, levels)))
    return StatsmodelsFit(result)


def _level(text: str) -> Any:
    """Undo statsmodels' writing of every class as text."""
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return {"True": True, "False": False}.get(text, text)
