"""A graph with a mechanism for each node."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.graph import Graph, as_graph
from causalviz.results.counterfactuals import UNDER_THIS_MODEL, CounterfactualCurves
from causalviz.scm.effects import counterfactual_curves, effect_curves
from causalviz.scm.explainability import NodeSets, explainability_table, require_independent
from causalviz.scm.linear import Coefficients, Deviations, linear_parts
from causalviz.scm.noise import Correlation, checked_correlation, draw_noise
from causalviz.scm.target import Target
from causalviz.scm.units import Mechanism, Units

#: Enough units to place a grid, and for a mean to be off by under 1% of the units' spread.
POPULATION = 10_000


@dataclass(frozen=True, eq=False, repr=False, init=False)
class SCM:
    """A structural causal model. What it computes holds under this model, and is not checked.

    Parameters
    ----------
    graph : Graph or str
    mechanisms : mapping of str to function
        For every node, ``mechanism(parents, noise)``. It gets a DataFrame of the node's parents
        and a standard normal array, and returns a value for each row. All its randomness must
        come from `noise`.
    correlation : mapping of pair to float
        For every bidirected edge, the correlation of the two noises.

    Examples
    --------
    >>> import causalviz as cv
    >>> mechanisms = {"x": lambda _, noise: noise, "m": lambda pa, noise: 2 * pa.x + noise}
    >>> scm = cv.SCM("x -> m", mechanisms)
    >>> scm.effect_curves(lambda rows: rows.x + rows.m, "x", grid=[0, 1]).round(3)
    under this structural model  value  total  direct  indirect
    0                              0.0    0.0     0.0       0.0
    1                              1.0    3.0     1.0       2.0
    """

    graph: Graph
    mechanisms: Mapping[str, Mechanism]
    correlation: Correlation

    def __init__(
        self,
        graph: Graph | str,
        mechanisms: Mapping[str, Mechanism],
        *,
        correlation: Correlation | None = None,
    ) -> None:
        graph = as_graph(graph)
        vars(self).update(
            graph=graph,
            mechanisms=_checked_mechanisms(graph, mechanisms),
            correlation=checked_correlation(graph, correlation),
        )

    @classmethod
    def linear(
        cls, graph: Graph | str, coefficients: Coefficients, *, noise: Deviations = 1.0
    ) -> Self:
        """Make each node a weighted sum of its parents, plus normal noise with a mean of zero.

        Parameters
        ----------
        graph : Graph or str
            Latent nodes and their edges count like any others.
        coefficients : float or mapping
            One number for all edges, or one for each: ``{"x -> y": 2, "x <-> y": 0.5}``. That of
            ``->`` is a slope, and that of ``<->`` the correlation of the two noises. A key may
            name several edges, as ``"z -> {x y}"`` does, or be a pair ``(cause, effect)``.
        noise : float or mapping of str to float
            The standard deviation of every node's noise, or of some nodes', with 1 for the rest.
            A derived node has no noise.

        Examples
        --------
        The total effect is the sum, over directed paths, of the product along each: 2 * 3 - 1.

        >>> import causalviz as cv
        >>> scm = cv.SCM.linear("x -> m -> y; x -> y", {"x -> m": 2, "m -> y": 3, "x -> y": -1})
        >>> scm.effect_curves(None, "x", outcome="y", grid=[0, 1]).total.round(6).tolist()
        [0.0, 5.0]
        """
        graph = as_graph(graph)
        mechanisms, correlation = linear_parts(graph, coefficients, noise)
        return cls(graph, mechanisms, correlation=correlation)

    @classmethod
    def fit(cls, graph: Graph | str, data: Any, *, seed: int = 0) -> Self:
        """Learn the mechanisms, assuming that a unit keeps its rank when its parents change.

        Parameters
        ----------
        graph : Graph or str
            With no latent node, and no ``<->`` between a node and its ancestor.
        data : DataFrame
            A column for each node. Up to 20,000 rows are used.

        Examples
        --------
        >>> import numpy as np, pandas as pd, causalviz as cv
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 1000))
        >>> scm = cv.SCM.fit("x -> y", pd.DataFrame({"x": x, "y": 3 * x + noise}))
        >>> round(scm.sample(1000, do={"x": 1}).y.mean())
        3
        """
        from causalviz.scm.fitting import fit_parts  # Only fitting waits for scikit-learn to load.

        graph = as_graph(graph)
        mechanisms, correlation = fit_parts(graph, data, seed)
        return cls(graph, mechanisms, correlation=correlation)

    def sample(
        self, n: int, *, do: Mapping[str, Any] | None = None, seed: int = 0, latent: bool = False
    ) -> pd.DataFrame:
        """Draw `n` units. The same seed gives the same units, whatever is done to them.

        Parameters
        ----------
        do : mapping of str to value or array, optional
            Nodes to set, each to one value or to one for each unit.
        latent : bool
            Whether to show the latent nodes too.

        Examples
        --------
        >>> import causalviz as cv
        >>> scm = cv.SCM("x -> y", {"x": lambda _, noise: noise, "y": lambda pa, _: 2 * pa.x})
        >>> scm.sample(2, do={"x": 1.5}).y.tolist()
        [3.0, 3.0]
        """
        if do is not None and not isinstance(do, Mapping):
            raise CausalvizError(f"do= maps nodes to values, as in {{'x': 1}}; got {do!r}.")
        names = [name for name in self.graph.nodes if latent or name not in self.graph.latent]
        return self._units(n, np.random.default_rng(seed)).frame(names, do=do)

    def effect_curves(
        self,
        model: Any,
        feature: str,
        *,
        grid: Any = None,
        reference: Any = None,
        n: int = POPULATION,
        seed: int = 0,
        **target: Any,
    ) -> pd.DataFrame:
        """Simulate the true curves that `decompose` estimates. Figures take them as ``truth=``.

        Parameters
        ----------
        model : model, function or None
            Its prediction is the target. With ``outcome=`` it only names the inputs.
        feature : str
            Any node.
        grid, reference
            As for `decompose`.
        n : int
            The number of units simulated.
        **target
            `inputs`, `outcome`, `response` and `scale`, as for `explain`.

        Returns
        -------
        DataFrame
            `value`, `total`, `direct` and `indirect`. Each effect is zero at the reference level,
            or at the value nearest the median. The direct effect holds the inputs that descend
            from the feature at their natural values.

        Examples
        --------
        >>> import causalviz as cv
        >>> scm = cv.SCM("x -> y", {"x": lambda _, e: e, "y": lambda pa, e: pa.x**2 + e})
        >>> scm.effect_curves(None, "x", outcome="y", grid=[-1, 0, 2]).total.round(6).tolist()
        [1.0, 0.0, 4.0]
        """
        units = self._units(n, np.random.default_rng(seed), even=True)
        return effect_curves(Target(units, model, **target), feature, grid, reference)

    def counterfactual_curves(
        self,
        model: Any,
        feature: str,
        *,
        data: Any = None,
        grid: Any = None,
        n: int = 100,
        seed: int = 0,
        **target: Any,
    ) -> CounterfactualCurves:
        """Follow single units as the feature changes and its descendants respond.

        Parameters
        ----------
        model, feature, grid, **target
            As for `effect_curves`.
        data : DataFrame, optional
            For a model from `fit`: real rows to follow, in place of simulated units.
        n : int
            The number of units; with `data`, the most to take.

        Examples
        --------
        >>> import causalviz as cv
        >>> scm = cv.SCM("x -> y", {"x": lambda _, e: e, "y": lambda pa, e: pa.x * (e > 0)})
        >>> curves = scm.counterfactual_curves(None, "x", outcome="y", grid=[1, 2])
        >>> sorted({tuple(unit) for unit in curves.individual.tolist()})
        [(0.0, 0.0), (1.0, 2.0)]
        """
        rng = np.random.default_rng(seed)
        units = self._units(n, rng)
        if data is not None:
            from causalviz.scm.fitting import observed_units

            units = observed_units(self.graph, self.mechanisms, data, n, seed)
        population = self._units(POPULATION, rng, even=True)
        return counterfactual_curves(Target(population, model, **target), units, feature, grid)

    def explainability(self, model: Any, **options: Any) -> pd.Series:
        """Give each node's total explainability: Var(Y - Y') / (2 Var Y), Y' redrawing its noise.

        The options are those of `explainability_table`, which adds standard errors.

        Examples
        --------
        >>> import numpy as np, causalviz as cv
        >>> signs = {"x1": lambda _, e: np.sign(e), "x2": lambda pa, e: pa.x1 * np.sign(e)}
        >>> cv.SCM("x1 -> x2", signs).explainability(lambda rows: rows.x2).round(1)
        node
        x1    1.0
        x2    1.0
        Name: explainability under this structural model, dtype: float64
        """
        estimates = self.explainability_table(model, **options)["estimate"]
        return estimates.rename(f"explainability {UNDER_THIS_MODEL}")

    def explainability_table(
        self,
        model: Any,
        *,
        nodes: NodeSets | None = None,
        interactions: bool = False,
        n: int = 100_000,
        seed: int = 0,
        **target: Any,
    ) -> pd.DataFrame:
        """Give counterfactual explainability with its standard error. Noises must be independent.

        Parameters
        ----------
        model, n, **target
            As for `effect_curves`.
        nodes : list, optional
            Names, and tuples of names whose noises are redrawn together. By default, each node.
        interactions : bool
            Whether to add what each pair of the single nodes explains only jointly.

        Returns
        -------
        DataFrame
            `kind`, `estimate` and `standard_error`, which is the simulation's alone. A set is
            indexed "a or b", and an interaction "a and b".

        Examples
        --------
        >>> import causalviz as cv
        >>> scm = cv.SCM("a; b", {"a": lambda _, e: e, "b": lambda _, e: e})
        >>> table = scm.explainability_table(lambda rows: rows.a + rows.b, interactions=True)
        >>> table.estimate.round(1).to_dict()
        {'a': 0.5, 'b': 0.5, 'a and b': 0.0}
        """
        require_independent(self.correlation)
        rng = np.random.default_rng(seed)
        units, redrawn = self._units(n, rng), draw_noise(self.graph, {}, n, rng)
        explained = Target(units, model, **target)
        return explainability_table(explained, redrawn, nodes, interactions=interactions)

    def _units(self, n: int, rng: np.random.Generator, *, even: bool = False) -> Units:
        noise = draw_noise(self.graph, self.correlation, n, rng, even=even)
        return Units(self.graph, self.mechanisms, noise)

    def __repr__(self) -> str:
        return f"Structural model of {list_names(self.graph.order)}"


def _checked_mechanisms(graph: Graph, mechanisms: Mapping[str, Mechanism]) -> dict[str, Mechanism]:
    if not isinstance(mechanisms, Mapping) or not graph.nodes:
        raise CausalvizError("A structural model needs nodes, and a dict of their mechanisms.")
    for name, mechanism in mechanisms.items():
        if name not in graph:
            raise unknown_name(name, graph.nodes, "the graph")
        if not callable(mechanism):
            raise CausalvizError(f"The mechanism of {name!r} must be a function (parents, noise).")
    if lacking := [name for name in graph.nodes if name not in mechanisms]:
        raise CausalvizError(f"There is no mechanism for {list_names(map(repr, lacking))}.")
    return dict(mechanisms)
