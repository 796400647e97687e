"""``python -m causalviz``."""

import sys

from causalviz.cli import program

if __name__ == "__main__":
    sys.exit(program())
