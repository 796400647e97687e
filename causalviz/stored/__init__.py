"""Open a JSON result of any format version."""

from causalviz.stored.loading import load

__all__ = ["load"]
