"""Name a model's classes or outputs, and choose those to explain."""

from typing import Any

import numpy as np

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.models.caller import Output, is_list_of_tables
from causalviz.results.axis import write_value


def name_outputs(model: Any, answer: Any, width: int, log_odds: bool) -> list[Output]:
    """Describe each column of a model's answer."""
    if not hasattr(model, "predict_proba"):
        names = list(getattr(answer, "columns", range(width)))
        labels = [f"prediction of {name}" for name in names]
        if not hasattr(answer, "columns"):
            labels = [f"output {name}" for name in names]
        if width == 1:
            names, labels = [None], [getattr(model, "other_scale", None) or "prediction"]
        if log_odds:
            labels = [f"log-odds of {label}" for label in labels]
    else:
        names = _classes(model, answer, width)
        events = list(map(_event, names))
        labels = [f"log-odds of {event}" if log_odds else f"P({event})" for event in events]
    return [Output(*fields) for fields in zip(range(width), names, labels, strict=True)]


def _event(name: Any) -> str:
    if isinstance(name, tuple):
        return f"output {name[0]} = {name[1]}"
    return str(name) if isinstance(name, str | bool) else f"class {write_value(name)}"


def choose_outputs(
    model: Any, outputs: list[Output], response: Any, answers: np.ndarray
) -> tuple[Output, ...]:
    """Pick `response`: a name, a list of names, "all", or None for the obvious one."""
    by_name = {output.response: output for output in outputs}
    is_classifier = hasattr(model, "predict_proba")
    kind = "classes" if is_classifier else "outputs"
    if response is None:
        if len(outputs) == 1 or (len(outputs) == 2 and is_classifier and _is_binary(answers)):
            return (outputs[-1],)
        raise CausalvizError(
            f"The model has {len(outputs)} {kind}: {list_names(map(repr, by_name))}. "
            "Choose one with response=, or pass response='all'."
        )
    if not is_several(response, outputs):
        response = [response]
    elif isinstance(response, str):
        return tuple(outputs)
    if not len(response):
        raise CausalvizError("response= is an empty list.")
    if list(by_name) == [None]:
        raise CausalvizError("response= picks a class or an output, but the model has only one.")
    for name in response:
        if name not in list(by_name):
            raise unknown_name(name, by_name, f"the model's {kind}")
    return tuple(by_name[name] for name in dict.fromkeys(response))


def is_several(response: Any, outputs: list[Output] | tuple[Output, ...]) -> bool:
    """Tell whether `response` asks for a collection, and is not itself the name of a class."""
    if isinstance(response, str | tuple):
        named = any(output.response == response for output in outputs)
        return not named and (response == "all" or isinstance(response, tuple))
    return np.ndim(response) > 0 if not isinstance(response, list) else True


def _is_binary(probabilities: np.ndarray) -> bool:
    """Tell two classes from two labels, whose probabilities come in the same shape."""
    return not (np.abs(probabilities.sum(axis=1) - 1) > 1e-5).any()


def _classes(model: Any, answer: Any, width: int) -> list[Any]:
    classes = getattr(model, "classes_", None)
    if is_list_of_tables(answer):
        each = classes if classes is not None else [range(table.shape[1]) for table in answer]
        return [(output, name) for output, own in enumerate(each) for name in _plain(own)]
    if classes is not None and np.ndim(classes[0]) == 0:
        if len(classes) == width:
            return _plain(classes)
        if (len(classes), width) == (2, 1):
            return _plain(classes)[1:]
    return [1] if width == 1 else list(getattr(answer, "columns", range(width)))


def _plain(classes: Any) -> list[Any]:
    return [name.item() if isinstance(name, np.generic) else name for name in classes]
