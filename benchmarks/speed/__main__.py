"""Print the speed table of docs/speed.md: ``python -m benchmarks.speed [NAME ...]``.

The exit code is 1 if two answers disagree or a target is missed.
"""

import argparse
import os
import platform
import sys
from importlib.metadata import version

# Set before any library loads, and inherited by the processes that time a first call.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["MPLBACKEND"] = "Agg"

LIBRARIES = [
    "scikit-learn",
    "lightgbm",
    "numba",
    "numpy",
    "DoubleML",
    "woodelf-explainer",
    "effector",
    "PyALE",
]


def main() -> int:
    from benchmarks.speed import measure
    from benchmarks.speed.cases import CASES

    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"starts of these names: {', '.join(CASES)}")
    parser.add_argument("--no-cold", action="store_true", help="do not time first calls")
    arguments = parser.parse_args()
    for start in arguments.names:
        if not any(name.startswith(start) for name in CASES):
            parser.error(f"no case starts with {start!r}")

    print(measure.HEADER, flush=True)
    faults = []
    for name, case in CASES.items():
        if name.startswith(tuple(arguments.names or [""])):
            for row in case():
                print(row.markdown(name, cold=not arguments.no_cold), flush=True)
                faults += [f"{name}: {fault}" for fault in row.faults()]
    versions = ", ".join(f"{library} {version(library)}" for library in LIBRARIES)
    machine = f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}"
    print(f"\n{machine}; Python {platform.python_version()}, {versions}.")
    for fault in faults:
        print(fault, file=sys.stderr)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
