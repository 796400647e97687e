"""Random graphs, and binary structural models on them whose effects are computed exactly.

Nothing here uses the analyzer's rules: a world lists every value of every noise, intervenes, and
compares what each estimator converges to with what really happens.
"""

import itertools
import random

import networkx as nx
import numpy as np

import causalviz as cv
from causalviz.identify.front_door import plan_of


def random_question(seed, *, size=None, by=False):
    """Return a graph and the arguments of a question about it."""
    rng = random.Random(seed)
    names = [f"v{index}" for index in range(size or rng.randint(3, 5))]
    pairs = list(itertools.combinations(names, 2))
    density = rng.uniform(1.2, 3.2) / len(names)
    feature = rng.choice(names[:-1])
    others = [name for name in names if name != feature]
    outcome = rng.choice([None, None, others[-1], others[-1], rng.choice(others)])
    others = [name for name in others if name != outcome]
    latent = [name for name in others if rng.random() < 0.15]
    measured = [name for name in others if name not in latent]
    graph = cv.Graph(
        nodes=rng.sample(names, len(names)),
        directed=[pair for pair in pairs if rng.random() < density],
        bidirected=rng.sample(pairs, rng.choice([0, 0, 1, 1, 2])),
        latent=latent,
    )
    inputs = [feature, *(name for name in measured if rng.random() < 0.65)]
    group = rng.choice(measured) if by and measured else None
    return graph, {"feature": feature, "inputs": inputs, "outcome": outcome, "by": group}


def as_dag(graph, inputs=None):
    """Spell each bidirected edge as a hidden parent, and add the prediction if given inputs."""
    dag = nx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.nodes)
    dag.add_edges_from((pair, end) for pair in graph.bidirected for end in pair)
    dag.add_edges_from((name, "prediction") for name in inputs or ())
    return dag


class World:
    """Each node is a random table of its parents, hidden parents and noise, so all interact."""

    def __init__(self, graph, seed, *, noise_levels=5):
        self.rng = rng = np.random.default_rng(seed)
        self.dag = as_dag(graph)
        self.order = list(nx.topological_sort(self.dag))
        sizes = [noise_levels if name in graph else 2 for name in self.order]
        draws = np.indices(sizes, dtype=np.int8).reshape(len(sizes), -1)
        self.noise = dict(zip(self.order, draws, strict=True))
        self.weight = np.prod(
            [rng.dirichlet([4] * size)[draw] for size, draw in zip(sizes, draws, strict=True)], 0
        )
        self.tables = {}
        for name, size in zip(self.order, sizes, strict=True):
            table = rng.integers(2, size=(size, 2 ** self.dag.in_degree(name)))
            table[0], table[1] = 0, 1  # Every value stays possible, so overlap holds.
            self.tables[name] = table
        self.seen = self.run({})

    def run(self, do):
        values = {}
        for name in self.order:
            parents = self.code(values, self.dag.predecessors(name))
            natural = self.tables[name][self.noise[name], parents]
            values[name] = np.broadcast_to(do.get(name, natural), natural.shape)
        return values

    def code(self, values, names):
        code = np.zeros(len(self.weight), dtype=int)
        for name in names:
            code = 2 * code + values[name]
        return code

    def regression(self, target, names, weight):
        """Return the exact mean of `target` given `names`, as a function of their values."""
        cells = self.code(self.seen, names)
        mass = np.bincount(cells, weight, 2 ** len(names))
        means = np.bincount(cells, weight * target, len(mass)) / np.where(mass > 0, mass, np.nan)
        return lambda values: means[self.code(values, names)]


class Study:
    """One question in one world: the true effects, and the limit of each estimator."""

    def __init__(self, world, feature, inputs, outcome, by=None):
        self.world, self.feature, self.inputs, self.outcome = world, feature, inputs, outcome
        self.rows = world.weight * (1 if by is None else world.seen[by])
        self.mediators = [n for n in inputs if n in nx.descendants(world.dag, feature)]
        if outcome is None:
            table = world.rng.normal(size=2 ** len(inputs))
            self.model = lambda values: table[world.code(values, inputs)]
        else:
            self.model = world.regression(world.seen[outcome], inputs, world.weight)

    def target(self, values):
        return self.model(values) if self.outcome is None else values[self.outcome]

    def mean(self, values, weight=None):
        weight = self.rows if weight is None else weight
        return np.average(values[weight > 0], weights=weight[weight > 0])

    def truth(self, effect):
        untreated = self.world.run({self.feature: 0})
        held = {name: untreated[name] for name in self.mediators if effect == "direct"}
        treated = self.world.run({self.feature: 1, **held})
        return self.mean(self.target(treated) - self.target(untreated))

    def estimate(self, method, adjust_for=()):
        seen, feature = self.world.seen, self.feature
        model = self.model
        if method == "adjusted_pd":
            model = self.world.regression(self.target(seen), [feature, *adjust_for], self.rows)
        step = model({**seen, feature: 1}) - model({**seen, feature: 0})
        if method.endswith("pd"):
            return self.mean(step)
        at_reference = self.rows * (seen[feature] == 0)
        if method == "ale":
            return self.mean(step, at_reference)
        return self.mean(self.world.regression(step, adjust_for, at_reference)(seen))

    def front_door(self, verdict):
        """Apply the formula, with exact regressions, to the stages that the analyzer chose."""
        stages = plan_of(verdict.question).stages
        seen, feature, means = self.world.seen, self.feature, []
        for value in (0, 1):
            state = [self.target(seen)] * 2  # For each value that the feature itself may have.
            for place in reversed(range(len(stages))):
                names = [
                    feature,
                    *verdict.adjust_for,
                    *(n for s in stages[:place] for n in s.nodes),
                ]
                state = [
                    self.world.regression(np.nan_to_num(own), names, self.rows)(
                        {**seen, feature: value if stages[place].is_set else natural}
                    )
                    for natural, own in enumerate(state)
                ]
            means.append(self.mean(np.where(seen[feature], state[1], state[0])))
        return means[1] - means[0]
