"""Read a small text file whole."""

import os

from causalviz.errors import CausalvizError


def read_utf8(path: str | os.PathLike[str], limit: int) -> str:
    """Return a file's text, reading no further than `limit` characters to find it too long."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise CausalvizError(
            f"{os.fspath(path)} is not UTF-8 text; save it again as UTF-8."
        ) from None
    if len(text) > limit:
        raise CausalvizError(f"{os.fspath(path)} is larger than the limit of {limit:,} characters.")
    return text
