"""The general front-door rule (Pearl 1995; Tian and Pearl 2002).

No chain of hidden causes may join the feature to a child of it among the target's ancestors. The
feature is then set for the nodes outside its district, and left as it is for those inside.
"""

from collections.abc import Collection
from dataclasses import dataclass

from causalviz.errors import list_names
from causalviz.estimands import Stage
from causalviz.identify.projection import Projection
from causalviz.identify.question import Question
from causalviz.identify.separation import Network, Node
from causalviz.results.condition import Condition, Path

NAME = "front-door"


@dataclass(frozen=True)
class Plan:
    """What comes before the feature, and the stages after it. The last holds only the target."""

    adjust_for: tuple[str, ...]
    stages: tuple[Stage, ...]

    @property
    def nodes(self) -> list[str]:
        return [*self.adjust_for, *(name for stage in self.stages for name in stage.nodes)]


def plan_of(question: Question) -> Plan | Condition:
    """Leave out what reaches the target only through the feature, if the rule holds without it."""
    network, ends = question.network, [question.target, *question.conditioned]
    needed = question.measured & network.without([question.feature]).ancestors(ends)
    found = plan_on(question, network, needed)
    return found if isinstance(found, Plan) else plan_on(question, network, question.measured)


def plan_on(question: Question, network: Network, measured: Collection[Node]) -> Plan | Condition:
    """Apply the rule with only some nodes measured; or say why it fails."""
    feature, target, fixed = question.feature, question.target, question.conditioned
    graph = Projection.of(network, {*measured, *fixed, feature, target}, [target, *fixed])
    every, below = set(graph.parents), network.descendants([feature])
    if target not in below:
        return Condition.fails(
            NAME, f"no directed path leads from {feature} to {target}", path=Path([feature])
        )
    if moved := question.in_order(fixed & below):
        detail = f"the rows are chosen by {moved[0]}, which {feature} moves"
        return Condition.fails(NAME, detail, path=network.directed_path(feature, moved[0]))
    district = graph.district(feature, every)
    for child in (*question.in_order(district - {target}), *district & {target}):
        if feature in graph.parents[child]:
            detail = f"hidden causes join {feature} to {child}, with no measured mediator between"
            return Condition.fails(NAME, detail, path=network.directed_path(feature, str(child)))
    left, stages, is_set = (every & below) - {feature}, list[Stage](), True
    while True:
        others = left & district if is_set else left - district
        ready = {node for node in left if others.isdisjoint(graph.ancestors([node], left))}
        if target in ready:
            return Plan(
                question.in_order(every - below - fixed), (*stages, Stage((target,), is_set))
            )
        if not ready:
            return Condition.fails(NAME, "the mediators have no known order", path=Path([feature]))
        stages.append(Stage(question.in_order(ready), is_set))
        left, is_set = left - ready, not is_set


def front_door_set(question: Question) -> tuple[str, ...]:
    return plan.adjust_for if isinstance(plan := plan_of(question), Plan) else ()


def front_door(question: Question, _: tuple[str, ...]) -> list[Condition]:
    """Check the rule."""
    if not isinstance(plan := plan_of(question), Plan):
        return [plan]
    through = f"through {list_names(plan.stages[0].nodes)}"
    return [
        Condition.holds(
            NAME, f"{question.feature} acts {through}, which no hidden cause joins to it"
        )
    ]


def front_door_details(question: Question) -> dict[str, object]:
    return {"stages": plan.stages if isinstance(plan := plan_of(question), Plan) else ()}


def front_door_survives(question: Question, plan: Plan, network: Network) -> bool:
    """Tell whether the same formula holds in a graph with more edges."""
    return plan_on(question, network, plan.nodes) == plan
