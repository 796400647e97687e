"""What happens when a shortcut cannot serve a job: the plain path does, and a fault is told."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from causalviz.errors import CausalvizError

_log = logging.getLogger("causalviz.trees")


class Unsupported(Exception):
    """A shortcut is known not to serve this job exactly, so the plain path must."""


class Mismatch(Exception):
    """A shortcut missed the model's own predictions."""


@contextmanager
def falling_back(model: object) -> Iterator[None]:
    """Leave the block if the shortcut in it fails, which only costs time."""
    name = type(model).__name__
    try:
        yield
    except (Unsupported, CausalvizError) as reason:  # A fault in the model will come up again.
        _log.info("%s takes the plain path: %r", name, reason)
    except Exception as fault:
        warnings.warn(
            f"causalviz's shortcut for {name} failed ({type(fault).__name__}: {fault}). The result "
            "is still right, as it comes from predict, but it is slower. Please report this.",
            RuntimeWarning,
            stacklevel=3,
        )


@contextmanager
def users_code() -> Iterator[None]:
    """Decline the job if the user's steps refuse some rows, which `predict` may never be shown."""
    try:
        yield
    except Exception as error:
        raise Unsupported(f"the model raised {type(error).__name__}: {error}") from error
