"""How often a baseline of claims objects to a model that is retrained on fresh rows.

Run from the repository: python -m benchmarks.baseline [RETRAININGS]
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor

from causalviz.cli import main as causalviz

INPUTS = ["a", "b", "c", "d", "e"]
CLAIM = """\
[[tool.causalviz.claims]]
graph = "graph.dagitty"
data = "rows.csv"
model = "model.txt"
feature = "*"
effect = "total"
"""
TARGETS = {
    "the outcome": 'outcome = "y"\nmodel_fit = "cannot tell"',
    "the model": "on_model = true",
}


def retrain(folder, seed, lost=0.0):
    """Draw a week's rows, and fit a model. It may have `lost` some of the effect of a."""
    *columns, noise = np.random.default_rng(seed).normal(size=(6, 3000))
    data = pd.DataFrame(dict(zip(INPUTS, columns, strict=True))).eval("b = 1 * (b > 0)")
    data["y"] = data.a + 0.5 * data.b + np.sin(2 * data.c) + 0.2 * data.a * data.d + noise
    data.to_csv(folder / "rows.csv", index=False)
    model = LGBMRegressor(verbose=-1, n_jobs=1).fit(data[INPUTS], data.y - lost * data.a)
    model.booster_.save_model(folder / "model.txt")


def run(folder, *options):
    """Tell whether the check fails, and whether that is for an effect that moved."""
    files = ["--config", str(folder / "pyproject.toml"), "--baseline", str(folder / "claims.json")]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        code = causalviz(["check", *files, *options])
    assert code != 2, output.getvalue()
    return code == 1, "has moved" in output.getvalue()


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    for name, keys in TARGETS.items():
        with tempfile.TemporaryDirectory() as path:
            folder, found = Path(path), {0.0: [], 0.5: []}
            (folder / "graph.dagitty").write_text(f"{{{' '.join(INPUTS)}}} -> y")
            (folder / "pyproject.toml").write_text(CLAIM + keys)
            for seed in range(count):
                if seed % 5 == 0:
                    retrain(folder, [seed, 1])
                    run(folder, "--update")
                for lost in found if seed % 5 == 0 else [0.0]:
                    retrain(folder, [seed, 2], lost)
                    found[lost].append(run(folder))
            (failed, moved), (_, caught) = (np.mean(own, axis=0) for own in found.values())
            print(f"| {name} | {moved:.0%} | {failed:.0%} | {caught:.0%} |", flush=True)


if __name__ == "__main__":
    main()
