"""Write a file so that a failure leaves the old one as it was."""

import io
import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from causalviz.errors import CausalvizError

FIGURES = (".png", ".svg", ".pdf")


def require_writable(path: str | os.PathLike[str], suffixes: tuple[str, ...] = ()) -> Path:
    """Refuse a path that cannot be written. Call it before slow work."""
    target = Path(path).resolve()
    if suffixes and Path(path).suffix.lower() not in suffixes:
        *others, last = suffixes
        raise CausalvizError(f"cannot write {path}: name it {', '.join(others)} or {last}.")
    if not target.parent.is_dir():
        raise CausalvizError(f"cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and not target.is_file():
        raise CausalvizError(f"cannot write {path}: it exists and is not an ordinary file.")
    return target


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace a file in one step. Nothing is on disk while the content is worked out."""
    target = require_writable(path)
    # Beside the target, so that the move stays on one disk.
    temporary = target.with_name(f".causalviz-{secrets.token_hex(8)}")
    try:
        temporary.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise CausalvizError(f"cannot write {path}: {error.strerror}.") from error
    finally:
        temporary.unlink(missing_ok=True)


def write_figure(path: str | os.PathLike[str], figure: Any, dpi: float) -> None:
    image = io.BytesIO()
    figure.savefig(image, format=Path(path).suffix.lower()[1:], dpi=dpi)
    write_file(path, image.getvalue())
