"""The question put to a graph, checked, and the sets of nodes that follow from it."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, fields
from functools import cached_property

from causalviz.dummies import dummy_of
from causalviz.errors import CausalvizError, list_names, unknown_name
from causalviz.estimands import INSTRUMENT, Method, method_named
from causalviz.graph import Graph
from causalviz.graph.derived import as_variables, on_variables, variables_behind, with_derived
from causalviz.identify.separation import Network, Node

EFFECTS = ("auto", "total", "direct")


@dataclass(frozen=True)
class Question:
    """Does the curve of `feature`, in a model of `inputs`, show its effect on the target?"""

    graph: Graph
    feature: str
    inputs: tuple[str, ...]
    outcome: str | None = None
    effect: str = "auto"
    method: Method | None = None
    by: str | None = None
    #: The derived inputs that `inputs` stands for, each with its variables.
    derived: tuple[tuple[str, tuple[str, ...]], ...] = ()
    #: The variables that reach the model only through those.
    indirect: tuple[str, ...] = ()
    #: The latent nodes that are in the data, but cannot be adjusted for, such as free text.
    opaque: tuple[str, ...] = ()
    #: Whether the inputs were named, and not left to the default.
    named: bool = False
    instrument: str | None = None

    def __getstate__(self) -> dict[str, object]:
        """Pickle the question without what has been worked out from it."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def target(self) -> str:
        """The outcome, or a new node for the model's prediction."""
        if self.outcome is not None:
            return self.outcome
        name = "prediction"
        while name in self.graph:
            name += "'"
        return name

    @property
    def target_in_words(self) -> str:
        return "the model's prediction" if self.outcome is None else self.outcome

    @property
    def wants_direct(self) -> bool:
        return self.effect == "direct" or bool(self.method and self.method.holds_mediators)

    @cached_property
    def network(self) -> Network:
        """The graph, with the prediction as a child of every input if it is the target."""
        if self.outcome is not None:
            return Network.of(self.graph)
        graph, target, inputs = self.graph, self.target, dict.fromkeys(self.inputs)

        def children(name: str) -> tuple[str, ...]:
            if name in inputs:
                return (*graph.possible_children(name), target)
            return () if name == target else graph.possible_children(name)

        return Network(
            lambda name: tuple(inputs) if name == target else graph.possible_parents(name),
            children,
            lambda name: () if name == target else graph.spouses(name),
        )

    @cached_property
    def measured(self) -> frozenset[str]:
        return frozenset(self.graph.nodes).difference(self.graph.latent)

    @cached_property
    def downstream(self) -> set[Node]:
        """The feature and its descendants."""
        return self.network.descendants([self.feature])

    @cached_property
    def causal_nodes(self) -> set[Node]:
        """The nodes after the feature on directed paths to the target, which is among them."""
        return self.downstream & self._past_feature.ancestors([self.target])

    @cached_property
    def forbidden(self) -> set[Node]:
        """The nodes on a causal path and their descendants: adjusting for one biases the effect."""
        return self._past_feature.descendants(self.causal_nodes)

    @cached_property
    def _past_feature(self) -> Network:
        """A tier-mate that the feature causes cannot cause the feature too."""
        return self.network.without([self.feature])

    @cached_property
    def unordered(self) -> tuple[str, ...]:
        """The tier-mates that may come before the feature or after it."""
        graph, feature = self.graph, self.feature
        return self.in_order(
            {*graph.possible_parents(feature)} & {*graph.possible_children(feature)}
        )

    @cached_property
    def other_inputs(self) -> tuple[str, ...]:
        """The other inputs, but for any that cannot be adjusted for, such as free text."""
        return tuple(name for name in self.inputs if name != self.feature and name in self.measured)

    @property
    def is_blind(self) -> bool:
        """Whether the target is the prediction of a model that does not take the feature."""
        return self.outcome is None and self.feature not in self.inputs

    @cached_property
    def mediators(self) -> tuple[str, ...]:
        """M: the other inputs that descend from the feature."""
        return tuple(name for name in self.other_inputs if name in self.downstream)

    @cached_property
    def covariates(self) -> tuple[str, ...]:
        """C: the other inputs that do not."""
        return tuple(name for name in self.other_inputs if name not in self.downstream)

    @cached_property
    def held(self) -> tuple[str, ...]:
        """The inputs on a directed path to the target."""
        return tuple(name for name in self.mediators if name in self.causal_nodes)

    @cached_property
    def not_held(self) -> tuple[str, ...]:
        """The nodes on a directed path to the target that are not inputs."""
        return self.in_order(self.causal_nodes - {self.target, *self.held})

    @cached_property
    def affected(self) -> set[Node]:
        """The feature, the target and their descendants: no sample may be chosen by these."""
        if self.target in self.downstream:
            return self.downstream
        return self.network.descendants([self.feature, self.target])

    @cached_property
    def within(self) -> frozenset[Node]:
        """The groups' node, `by`, unless it is ruled out in any case."""
        return frozenset(() if self.by is None or self.by in self.affected else [self.by])

    @cached_property
    def conditioned(self) -> frozenset[Node]:
        """Those, and the nodes on which the sample is selected."""
        return self.within.union(self.graph.selected)

    def in_order(self, nodes: Container[Node]) -> tuple[str, ...]:
        """List nodes as the graph does."""
        return tuple(name for name in self.graph.nodes if name in nodes)


def ask(
    graph: Graph,
    feature: str,
    inputs: Iterable[str] | None,
    outcome: str | None,
    effect: str,
    method: str,
    by: str | None,
    opaque: tuple[str, ...] = (),
    instrument: str | None = None,
) -> Question:
    """Build the question from a user's arguments, or say what is wrong with them."""
    forced = method_named(INSTRUMENT.name if instrument and method == "auto" else method)
    if instrument is not None and forced != INSTRUMENT:
        raise CausalvizError(f'instrument= goes with method="instrument", not {method!r}.')
    if forced == INSTRUMENT and outcome is None:
        raise CausalvizError("An instrument estimates the effect on an outcome: name one.")
    _check_choices(effect, forced)
    latent = set(graph.latent)
    for role, name in [
        ("feature", feature),
        ("outcome", outcome),
        ("grouping variable", by),
        ("instrument", instrument),
    ]:
        if name is not None or role == "feature":
            _check_measured(graph, latent, role, name)
    if feature == outcome:
        raise CausalvizError(f"{feature!r} cannot be both the feature and the outcome.")

    if isinstance(inputs, str) or not isinstance(inputs, Iterable | None):
        raise CausalvizError(f"inputs must be a list of names, not {inputs!r}.")
    named = [] if inputs is None else list(inputs)
    graph = with_derived(graph, dummies_among(graph, named))
    for name in named:
        _check_measured(graph, latent.difference(opaque), "input", name)
    behind = variables_behind(graph, {feature, outcome, by, instrument})
    graph, variables = on_variables(graph, behind), as_variables(map(str, named), behind)
    if inputs is None:
        # Even when its prediction is the target, a model does not take the outcome as an input.
        left_out = {*latent, *graph.selected, *(graph.outcomes if outcome is None else [outcome])}
        variables = tuple(name for name in graph.nodes if name == feature or name not in left_out)
    if outcome in variables:
        raise CausalvizError(f"The outcome {outcome!r} cannot also be an input of the model.")
    if feature not in variables and effect == "auto" and forced is None:
        effect = "total"
    derived = tuple((name, behind[name]) for name in named if name in behind)
    indirect = tuple(name for name in variables if named and name not in named)
    return Question(
        graph,
        str(feature),
        variables,
        outcome,
        effect,
        forced,
        by,
        derived,
        indirect,
        opaque,
        inputs is not None,
        instrument,
    )


def only_marked(names: tuple[str, ...], mark: str, advice: str) -> str:
    """Give the one node that has a mark."""
    if len(names) != 1:
        found = f"several {mark}s ({list_names(names)})" if names else f"no {mark}"
        raise CausalvizError(f"the graph marks {found}. {advice}")
    return names[0]


def marked_inputs(graph: Graph, feature: str, outcome: str | None) -> tuple[str, ...] | None:
    """Give the feature and the nodes marked adjusted, if any are."""
    others = (name for name in graph.adjusted if name not in (feature, outcome))
    return (feature, *others) if graph.adjusted else None


def dummies_among(graph: Graph, inputs: list[str]) -> dict[str, tuple[str, ...]]:
    """Go by names alone, so only where the variable is not an input too: `age_of_car` is none."""
    variables = set(graph.nodes).difference(graph.latent, map(str, inputs))
    found = {n: dummy_of(n, variables) for n in inputs if isinstance(n, str) and n not in graph}
    return {name: own[:1] for name, own in found.items() if own}


def _check_choices(effect: str, method: Method | None) -> None:
    if effect not in EFFECTS:
        raise unknown_name(effect, EFFECTS, "the choices for effect")
    if effect == "total" and method and method.holds_mediators:
        raise CausalvizError(
            f"method={method.name!r} estimates a direct effect, but effect='total' was asked for. "
            "Use method='auto', 'pd' or 'adjusted_pd'."
        )
    if effect == "direct" and method and method.adjusts and not method.holds_mediators:
        raise CausalvizError(
            f"method={method.name!r} estimates a total effect, but effect='direct' was asked for. "
            "Use method='auto', 'ale' or 'adjusted_ale'."
        )


def _check_measured(graph: Graph, latent: set[str], role: str, name: object) -> None:
    if not isinstance(name, str):
        raise CausalvizError(f"The {role} must be the name of one node, not {name!r}.")
    if name not in graph:
        raise unknown_name(name, graph.nodes, "the graph")
    if name in latent:
        raise CausalvizError(
            f"The {role} {name!r} is latent in the graph, but it has to be measured."
        )
