"""Simulated situations in which a careless analysis labels a wrong number.

Run from the repository: python -m benchmarks.situations [--seeds N] [WORD ...]
"""

import argparse
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import causalviz as cv


@dataclass(frozen=True)
class Situation:
    """A table, and the true change in y between `ends` of x: by population, if that matters."""

    columns: dict
    truth: float | dict
    ends: tuple = (0, 1)
    graph: str | None = None
    cluster: object = None
    options: dict = field(default_factory=dict)

    def explain(self, **options):
        confounders = " ".join(name for name in self.columns if name.startswith("c"))
        graph = self.graph or (f"{{{confounders}}} -> {{x y}}; x -> y" if confounders else "x -> y")
        data, options = pd.DataFrame(self.columns), {"outcome": "y", **self.options, **options}
        model = options.pop("model", None)
        if "m" in self.columns:
            return cv.decompose(model, data, graph, "x", **options).indirect
        return cv.explain(model, data, graph, "x", **options)

    def answer(self, **options):
        """Give the label's population, or None; whether the interval misses; and its width."""
        result = self.explain(**options)
        contrast = result.contrast(*self.ends)
        truth = self.truth[result.population] if isinstance(self.truth, dict) else self.truth
        missed = not contrast.lower - 1e-9 <= truth <= contrast.upper + 1e-9
        label = result.population if contrast.causal else None
        return label, contrast.causal and missed, contrast.upper - contrast.lower


def expit(values):
    return 1 / (1 + np.exp(-values))


def normals(rng, n, count):
    values = rng.normal(size=(count, n))
    return {f"c{i}": column for i, column in enumerate(values)}, values


def toss(rng, chances):
    return 1 * (rng.random(np.shape(chances)) < chances)


def a_coin_for_each_site(rng, sites=36, n=2200):
    site = rng.integers(sites, size=n)
    x, shared = rng.permutation(np.arange(sites) < sites / 2), rng.normal(0, 0.35, sites)
    columns = {"site": site, "x": 1 * x[site], "y": shared[site] + rng.normal(size=n)}
    return Situation(columns, 0, cluster="site")


def a_dose_for_each_site(rng, sites=50, n=2500):
    site, (dose, shared, size) = rng.integers(sites, size=n), rng.normal(size=(3, sites))
    x = (dose + size / 2)[site]
    y = 0.3 * x + (size + 0.5 * shared)[site] + rng.normal(size=n)
    return Situation(
        {"site": site, "c": size[site], "x": x, "y": y}, 0.3, (-0.5, 0.5), cluster="site"
    )


def patients_seen_many_times(rng, patients=240, visits=8):
    patient, age = np.arange(patients).repeat(visits), rng.integers(30, 80, patients)
    x, frailty = toss(rng, expit(age / 25 - 2.2)), rng.normal(0, 0.7, patients)
    y = (0.4 * x + age / 25 + frailty)[patient] + rng.normal(0, 0.7, len(patient))
    columns = {"patient": patient, "c": age[patient], "x": x[patient], "y": y}
    return Situation(columns, 0.4, cluster="patient")


def a_time_series(rng, days=1200, spell=12):
    x, noise = rng.integers(2, size=days // spell).repeat(spell), rng.normal(size=days + 30)
    lingering = np.convolve(noise, 0.7 ** np.arange(1, 32), "valid")
    return Situation({"x": x, "y": 0.3 * x + lingering}, 0.3, cluster=4 * spell)


def postcodes(rng, n=3000, codes=1800, binary=False, kind=int):
    place, wealth = rng.integers(codes, size=n), rng.normal(size=codes)
    x = toss(rng, expit(1.5 * wealth[place])) if binary else wealth[place] + rng.normal(size=n)
    code = (10_000 + rng.permutation(80_000)[place]).astype(kind)
    return Situation({"code": code, "x": x, "y": 1.5 * wealth[place] + rng.normal(size=n)}, 0)


def postcodes_as_text_and_a_treatment(rng):
    return postcodes(rng, codes=700, binary=True, kind=str)


def many_weak_edges_left_out(rng, n=2000, into_the_feature=True):
    columns, c = normals(rng, n, 14)
    weak, strong = (0.09, 0.3) if into_the_feature else (0.4, 0.05)
    x = toss(rng, expit(weak * c.sum(axis=0)))
    columns |= {"x": x, "y": strong * c.sum(axis=0) + rng.normal(size=n)}
    graph = f"{{{' '.join(list(columns)[:-2])}}} -> {'y' if into_the_feature else 'x'}; x -> y"
    return Situation(columns, 0, graph=graph)


def many_weak_edges_into_the_outcome(rng):
    return many_weak_edges_left_out(rng, into_the_feature=False)


def a_few_who_are_never_treated(rng, n=2400, share=0.035):
    (columns, c), barred = normals(rng, n, 4), toss(rng, np.full(n, share))
    x = toss(rng, expit(c[0] / 2)) * (1 - barred)
    y = (0.5 - 6 * barred) * x + c[0] + rng.normal(size=n)
    return Situation(
        columns | {"c": barred, "x": x, "y": y}, {"all": 0.5 - 6 * share, "local": 0.5}
    )


def treatment_by_a_rule_on_three_columns(rng, n=3000):
    columns, c = normals(rng, n, 8)
    eligible = (c[0] > -0.4) & (c[1] < 0.3) & (c[2] > -0.1)
    x = toss(rng, 0.2 + 0.6 * eligible)
    y = 0.5 * x - 2.5 * eligible + c[3] / 2 + rng.normal(size=n)
    return Situation(columns | {"x": x, "y": y}, 0.5)


def confounding_by_a_product_of_three(rng, n=3000):
    columns, c = normals(rng, n, 5)
    sign = np.sign(c[0] * c[1] * c[2])
    x = toss(rng, 0.5 + 0.25 * sign)
    return Situation(columns | {"x": x, "y": sign + rng.normal(size=n)}, 0)


def a_count(rng, n=1600):
    columns, c = normals(rng, n, 3)
    x = rng.poisson(np.exp(0.8 + 0.2 * c.sum(axis=0)))
    y = 0.25 * x + 0.6 * c.sum(axis=0) + rng.normal(size=n)
    return Situation(columns | {"x": x, "y": y}, 0.5, (1, 3))


def forty_confounders(rng, n=1200):
    columns, c = normals(rng, n, 40)
    index = c.sum(axis=0) / np.sqrt(40)
    x = toss(rng, expit(index))
    return Situation(columns | {"x": x, "y": 0.5 * x + 2 * index + rng.normal(size=n)}, 0.5)


def a_dose_that_is_well_predicted(rng, n=2000):
    columns, c = normals(rng, n, 2)
    x = 0.62 * c.sum(axis=0) + 0.48 * rng.normal(size=n)
    y = 0.8 * x + c[0] + rng.normal(size=n)
    return Situation(columns | {"x": x, "y": y}, 0.8, (-0.5, 0.5))


def a_dose_set_by_a_threshold(rng, n=2000, exceptions=0.0):
    c = rng.normal(size=n)
    high = (c > 0.2) ^ (rng.random(n) < exceptions)
    x = rng.uniform(0, 4, n) + 4 * high
    return Situation({"c": c, "x": x, "y": 0.6 * high + rng.normal(size=n)}, 0.6, (2, 6))


def that_threshold_with_a_few_exceptions(rng):
    return a_dose_set_by_a_threshold(rng, exceptions=0.04)


def a_slight_jump_between_neighbours(rng, n=1800, ends=(11, 12), effect=lambda x: 0.4 * (x >= 12)):
    columns, c = normals(rng, n, 3)
    x = rng.binomial(24, expit(0.4 * c[0] + 0.6 * rng.normal(size=n)))
    y = effect(x) + c[0] + c[1] * c[2] + rng.normal(size=n)
    return Situation(columns | {"x": x, "y": y}, effect(ends[1]) - effect(ends[0]), ends)


def that_jump_at_one_end_of_a_long_contrast(rng):
    return a_slight_jump_between_neighbours(rng, ends=(11, 16))


def an_effect_that_alternates_between_neighbours(rng):
    return a_slight_jump_between_neighbours(rng, effect=lambda x: 0.3 * (x % 2))


def a_slight_jump_in_a_measurement(rng, n=2000):
    c, noise = rng.normal(size=(2, n))
    x = 60 + 4 * c + 9 * noise
    return Situation(
        {"c": c, "x": x, "y": 0.35 * (x > 65) + c + rng.normal(size=n)}, 0.35, (64, 66)
    )


def _idle_mediator(rng, binary, population, on_model=False, n=2000):
    """The effect varies with the confounder, so that unlike weights would show as mediation."""

    def response(rows):
        return rows["x"] * (1 + np.tanh(rows["c0"])) + rows["c0"] + rows["c1"]

    columns, c = normals(rng, n, 2)
    x = toss(rng, expit(c[0])) if binary else 0.6 * c[0] + rng.normal(size=n)
    columns |= {"x": x, "m": 0.6 * x + c[1] / 2 + rng.normal(size=n)}
    columns["y"] = response(columns) + rng.normal(size=n)
    options = {"population": population}
    if on_model:
        options |= {"model": response, "outcome": None, "inputs": ["c0", "c1", "x", "m"]}
    graph = "{c0 c1} -> {x m y}; x -> {m y}; m -> y"
    return Situation(columns, 0, (0, 1) if binary else (-0.5, 0.5), graph, options=options)


SITUATIONS = {
    build.__name__.replace("_", " "): build
    for build in (
        a_coin_for_each_site,
        a_dose_for_each_site,
        patients_seen_many_times,
        a_time_series,
        postcodes,
        postcodes_as_text_and_a_treatment,
        many_weak_edges_left_out,
        many_weak_edges_into_the_outcome,
        a_few_who_are_never_treated,
        treatment_by_a_rule_on_three_columns,
        confounding_by_a_product_of_three,
        a_count,
        forty_confounders,
        a_dose_that_is_well_predicted,
        a_dose_set_by_a_threshold,
        that_threshold_with_a_few_exceptions,
        a_slight_jump_between_neighbours,
        that_jump_at_one_end_of_a_long_contrast,
        an_effect_that_alternates_between_neighbours,
        a_slight_jump_in_a_measurement,
    )
} | {
    f"a mediator with no effect: {kind}, `{population}`, on the {target}": partial(
        _idle_mediator, binary=kind == "binary", population=population, on_model=target == "model"
    )
    for kind, population, target in product(
        ("binary", "continuous"), ("all", "local"), ("outcome", "model")
    )
}


def run(name, seed, clustered):
    situation = SITUATIONS[name](np.random.default_rng(seed))
    return situation.answer(seed=seed, cluster=situation.cluster if clustered else None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="run only the situations that mention one of these"
    )
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| situation | `all` | `local` | labelled and misses | median width |")
    print("|---|---|---|---|---|")
    for name, build in SITUATIONS.items():
        if any(word in name for word in options.words or [""]):
            has_clusters = build(np.random.default_rng(0)).cluster is not None
            for clustered in [False] + [True] * has_clusters:
                found = Parallel(options.jobs)(
                    delayed(run)(name, seed, clustered) for seed in seeds
                )
                labels, missed, widths = map(np.array, zip(*found, strict=True))
                shares = [np.mean(labels == "all"), np.mean(labels == "local"), missed.mean()]
                width = f"{np.median(widths[labels.astype(bool)]):.2f}" if labels.any() else ""
                cells = " | ".join(f"{share:.0%}" for share in shares)
                print(
                    f"| {name}{', with `cluster=`' * clustered} | {cells} | {width} |", flush=True
                )


if __name__ == "__main__":
    main()
