"""Set a node's name in type: line breaks between its words, and a box to fit."""

import re
from math import ceil
from unicodedata import category, east_asian_width

from matplotlib.font_manager import FontProperties

from causalviz.plot.heading import text_width
from causalviz.plot.style import printable

SIZE = 9.0
LINE_SPACING = 1.15
_LINE, _MOST = 16, 120  # In letters: a line's usual length, and where a name is cut short.


def break_lines(name: str) -> str:
    """Break a long name into lines of like length, at a space, an underscore or a capital."""
    name = printable(name)
    if len(name) > _MOST:
        name = f"{name[: _MOST - 21]}…{name[-20:]}"
    return "\n".join(line for part in name.split("\n") for line in _balanced(part))


def _length(text: str) -> int:
    return sum(2 if east_asian_width(c) in "WF" else category(c)[0] != "M" for c in text.strip())


def _balanced(text: str) -> list[str]:
    total = _length(text)
    if total <= _LINE + 4:
        return [text]
    words = re.split(r"(?<=[ _/-])(?=[^ _/-])|(?<=[a-z])(?=[A-Z][a-z])", text)
    pieces = [piece for word in words for piece in ([word] if _length(word) < 26 else word)]
    count = min(ceil(total / _LINE), 4)
    width = max(ceil(total / count), *map(_length, pieces))
    while len(lines := _fill(pieces, width)) > count:
        width += 1
    return [line.strip() for line in lines]


def _fill(pieces: list[str], width: int) -> list[str]:
    lines = [pieces[0]]
    for piece in pieces[1:]:
        if _length(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(piece)
    return lines


def box_size(text: str, families: tuple[str, ...]) -> tuple[float, float]:
    """Return the width and height, in points, of the box around a node's text."""
    lines, font = text.split("\n"), FontProperties(family=list(families), size=SIZE)
    height = len(lines) * SIZE * LINE_SPACING + 10
    width = max(text_width(line, font) if line.strip() else 0 for line in lines)
    return max(width + 14, 26), height
