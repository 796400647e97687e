"""What the graph decides: which curve, if any, has a causal reading. No data and no model."""

from causalviz.identify.good_controls import controls
from causalviz.identify.independences import implied_independences
from causalviz.identify.minimal_sets import adjustment_sets
from causalviz.identify.open_paths import paths, separated
from causalviz.identify.verdict import Verdict, analyze

__all__ = [
    "Verdict",
    "adjustment_sets",
    "analyze",
    "controls",
    "implied_independences",
    "paths",
    "separated",
]
