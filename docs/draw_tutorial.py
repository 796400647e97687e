"""Redraw the tutorial's pictures: ``python docs/draw_tutorial.py``.

It runs the page's code from top to bottom, and saves the latest figure at each picture's link.
"""

import contextlib
import doctest
import io
import re
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).with_name("tutorial.md")
CODE_OR_PICTURE = re.compile(r"^```python\n(.*?)^```|^!\[[^\]]*\]\(([^)]+)\)", re.M | re.S)


def main() -> None:
    plt.switch_backend("Agg")
    names: dict[str, object] = {}
    for code, picture in CODE_OR_PICTURE.findall(PAGE.read_text("utf-8")):
        if code:
            with contextlib.redirect_stdout(io.StringIO()):
                exec(doctest.script_from_examples(code) if code.startswith(">>>") else code, names)
            continue
        if not plt.get_fignums():
            raise SystemExit(f"No code draws a figure before {picture}.")
        plt.savefig(PAGE.parent / picture, dpi=100, bbox_inches="tight")
        plt.close("all")
        print("Saved", picture)


if __name__ == "__main__":
    main()
