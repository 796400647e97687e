"""The colours and strokes that every figure shares.

One rule holds everywhere, so that a grey print loses nothing: only what is labelled causal
is drawn solid or filled.
"""

import re
from dataclasses import dataclass
from typing import Any

from matplotlib import rcParams

from causalviz.plot.fonts import families_for

CAUSAL = "#0b5cad"
NOT_CAUSAL = "#c2500a"
INK = "#1c2128"
MUTED = "#59636e"
UNSUPPORTED = "#a3a9b0"

SMALL = 9

#: Text properties under which a name such as ``a_$b_$`` is drawn as typed.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

# For curves that share axes. Blue and orange are left out, as they stand for the label.
COLOURS = ("#00796b", "#7b3fa0", "#a67c00", "#c2185b", "#37474f", "#558b2f", "#795548")
_MARKERS = "osD^vPX<>"


def printable(text: str) -> str:
    """Make a space of each control character, which no font has and no SVG file may hold."""
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def as_typed(*texts: str) -> dict[str, Any]:
    """Add to `AS_TYPED` any font that the letters of these texts need."""
    letters = "".join(texts)
    return dict(AS_TYPED) if letters.isascii() else {**AS_TYPED, "family": families_for(letters)}


def ink() -> str:
    """Give the colour of text, which a dark style makes light."""
    return rcParams["text.color"]


@dataclass(frozen=True)
class Pen:
    """How one curve is drawn. Only a pen with a `marker` marks a continuous curve."""

    colour: str
    causal: bool = False
    marker: str | None = None

    @classmethod
    def alone(cls, causal: bool) -> "Pen":
        """Choose the pen for the only curve on its axes."""
        return cls(CAUSAL if causal else NOT_CAUSAL, causal)

    @classmethod
    def among(cls, place: int, causal: bool = False) -> "Pen":
        """Choose the pen for one curve of several, which markers tell apart in grey."""
        return cls(COLOURS[place % len(COLOURS)], causal, _MARKERS[place % len(_MARKERS)])

    @property
    def linestyle(self) -> str:
        return "-" if self.causal else "--"

    @property
    def line(self) -> dict[str, Any]:
        """The properties of a matplotlib line."""
        return {
            "color": self.colour,
            "linestyle": self.linestyle,
            "linewidth": 1.9,
            "marker": self.marker or "o",
            "markersize": 5.5,
            "markeredgewidth": 1.3,
            "markerfacecolor": self.colour if self.causal else "white",
        }
