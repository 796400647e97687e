"""The three conditions for a natural direct effect (Pearl 2001; Zhao 2024), in a twin network.

World a sets the feature. World b sets the feature and the inputs that descend from it. A node that
is set is a constant with no edges, and the feature's own node stands for its natural value.
"""

from collections.abc import Collection, Iterable, Iterator

from causalviz.errors import list_names
from causalviz.identify.question import Question
from causalviz.identify.separation import Arrow, Edge, Network, Node, Separation, name_of
from causalviz.identify.witness import in_words, judge
from causalviz.results.condition import Condition


class Twin:
    """Both worlds in one network. Nodes in `copied` have a copy in each; the rest are shared."""

    def __init__(self, question: Question, copied: Collection[Node] | None = None) -> None:
        self.question = question
        self._copied = question.downstream - {question.feature} if copied is None else copied
        self._set_in_b = set(question.mediators)
        self.network = Network(self._parents, self._children, self._spouses)

    def edges(self, tail: str, arrow: Arrow, head: str) -> Iterator[Edge]:
        """Yield the edges here that one edge of the graph becomes."""
        if arrow == "->" and tail == self.question.feature:
            return
        for one in self._copies(tail):
            for other in self._copies(head):
                if arrow == "<->" or _in_one_world(one, other):
                    yield one, other

    def separations(self, adjust_for: tuple[str, ...] | None) -> dict[str, Separation]:
        """State the three conditions, for plain ALE if `adjust_for` is None."""
        question = self.question
        feature = (question.feature,)
        mediators: tuple[Node, ...] = tuple((name, "a") for name in question.mediators)
        target = self._copies(question.target)[-1:]
        fixed = question.conditioned - question.downstream
        given = fixed.union(question.covariates if adjust_for is None else adjust_for)
        if adjust_for is None:
            # Plain ALE averages over the rows at each value of the feature, so even the inputs
            # that it does not cause must be the same there as everywhere.
            others = tuple(name for name in question.covariates if name not in fixed)
            first = Separation(self.network, feature, others + mediators, fixed)
        else:
            first = Separation(self.network, feature, mediators, given)
        return {
            "treatment-mediator": first,
            "treatment-outcome": Separation(self.network, feature, target, given),
            "mediator-outcome": Separation(self.network, mediators, target, given.union(feature)),
        }

    def _parents(self, node: Node) -> list[Node]:
        names = self.question.network.parents(name_of(node))
        copies = self._all_copies(name for name in names if name != self.question.feature)
        return [copy for copy in copies if _in_one_world(node, copy)]

    def _children(self, node: Node) -> list[Node]:
        names = (
            () if node == self.question.feature else self.question.network.children(name_of(node))
        )
        return [copy for copy in self._all_copies(names) if _in_one_world(node, copy)]

    def _spouses(self, node: Node) -> list[Node]:
        # A node's noise feeds both of its copies, as a hidden parent does. This is what catches a
        # mediator-outcome confounder that the feature itself causes.
        name = name_of(node)
        copies = self._all_copies([name, *self.question.network.spouses(name)])
        return [copy for copy in copies if copy != node]

    def _all_copies(self, names: Iterable[Node]) -> list[Node]:
        return [copy for name in names for copy in self._copies(name_of(name))]

    def _copies(self, name: str) -> tuple[Node, ...]:
        if name not in self._copied:
            return (name,)
        return ((name, "a"),) if name in self._set_in_b else ((name, "a"), (name, "b"))


def _in_one_world(one: Node, other: Node) -> bool:
    return isinstance(one, str) or isinstance(other, str) or one[1] == other[1]


def mediation_conditions(question: Question, adjust_for: tuple[str, ...] | None) -> list[Condition]:
    """Check the three conditions, for plain ALE if `adjust_for` is None."""
    feature, target = question.feature, question.target_in_words
    if question.is_blind:
        return [Condition.holds("inputs", f"the model does not take {feature}, so the effect is 0")]
    if moved := question.in_order(question.conditioned & question.downstream):
        path = question.network.directed_path(feature, moved[0])
        detail = f"a direct effect needs rows that the feature does not select: {in_words(path)}"
        return [Condition.fails("selection", detail, path=path)]
    covariates = question.covariates if adjust_for is None else adjust_for
    given = f" given {list_names(covariates)}" if covariates else ""
    mediators = list_names(question.mediators) if question.mediators else "any mediator"
    first = "the other inputs" if adjust_for is None and covariates else mediators + given
    if_it_holds = {
        "treatment-mediator": f"nothing confounds {feature} with {first}",
        "treatment-outcome": f"nothing confounds {feature} with {target}{given}",
        "mediator-outcome": f"nothing confounds {mediators} with {target}{given}",
    }
    return [
        judge(question, name, separation, if_it_holds[name])
        for name, separation in Twin(question).separations(adjust_for).items()
    ]


def mediation_set(question: Question) -> tuple[str, ...]:
    """Choose what adjusted ALE conditions on: C, and more only if that is needed and allowed.

    With an outcome nothing can be added, since the model has to stand for the outcome's mean
    given the whole set.
    """
    separation = Twin(question).separations(question.covariates)["treatment-mediator"]
    if question.outcome is not None or separation.open_path() is None:
        return question.covariates
    added = separation.nearest_separator(question.measured - question.downstream)
    return question.covariates + question.in_order(added or ())


def unheld_mediator(question: Question) -> list[Condition]:
    """Fail a request for the direct effect when the curve would hold none of the mediators."""
    if question.effect != "direct" or question.held or not question.not_held:
        return []
    measured = [name for name in question.not_held if name in question.measured]
    mediator = (measured or question.not_held)[0]
    path = question.network.directed_path(question.feature, mediator, question.target)
    detail = f"no input lies on {in_words(path)}, so the curve is the total effect"
    return [Condition.fails("mediator", detail, path=path)]
