"""A progress bar that appears for long work, and only where a person is watching."""

import sys
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from tqdm import tqdm

#: Work that ends sooner than this many seconds shows nothing.
DELAY = 2.0
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def progress_bar(total: int, unit: str = "rows", **options: Any) -> tqdm:
    """Start a bar on standard error. In a log, a pipe or a worker it stays silent."""
    return tqdm(
        total=total,
        desc="causalviz",
        unit=f" {unit}",
        delay=DELAY,
        leave=False,
        disable=not _watched(),
        **options,
    )


def with_progress(call: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Show that a call is still working, whichever of its stages takes the time."""

    @wraps(call)
    def watched(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        if not _watched():
            return call(*arguments, **options)
        done, form = threading.Event(), f"{{desc}}: {call.__name__} has run for {{elapsed}}"
        with progress_bar(0, bar_format=form) as clock:

            def tick() -> None:
                while not done.wait(DELAY / 8):
                    clock.update()

            (ticker := threading.Thread(target=tick, daemon=True)).start()
            try:
                return call(*arguments, **options)
            finally:
                done.set()
                ticker.join()

    return watched


def _watched() -> bool:
    if threading.current_thread() is not threading.main_thread():
        return False
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())
