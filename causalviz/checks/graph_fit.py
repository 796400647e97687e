"""The `graph-fit` condition: do the data deny something on which the verdict rests?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from causalviz.checks.equivalence import Gap
from causalviz.checks.independence import IndependenceTester
from causalviz.checks.screen import could_move
from causalviz.checks.subject import Subject
from causalviz.errors import CausalvizError, list_names
from causalviz.identify import Verdict
from causalviz.identify.rival_sets import rival_sets
from causalviz.results.condition import Condition
from causalviz.results.independence import Independence

NAME = "graph-fit"
#: Testing stops at this many contradictions; `graph_fit` lists them all.
MOST_REPORTED = 3


def check_graph_fit(subject: Subject) -> Iterator[Condition]:
    """Test the implied independences, and then whether valid adjustment sets agree."""
    verdict, failure = subject.verdict, None
    if not verdict.identified:
        return
    if verdict.by is not None:  # A small group can break one without that showing in all the rows.
        group = IndependenceTester(subject.problem.sample)
        failure = _contradicted(verdict, group, verdict.critical_within_groups)
    claims = verdict.critical_independences
    failure = failure or _contradicted(verdict, subject.all_rows, claims)
    found = [] if failure else list(_compare_sets(subject))
    if failure := failure or next((c for c in found if c.failed), None):
        yield failure
    elif claims:
        count = "the independence" if len(claims) == 1 else f"the {len(claims)} independences"
        yield Condition.holds(NAME, f"the data agree with {count} on which the verdict rests")
    else:
        nothing = "the verdict rests on no independence that data could contradict"
        yield found[0] if found else Condition(NAME, "untestable", nothing)


def _contradicted(
    verdict: Verdict, tester: IndependenceTester, claims: Sequence[Independence]
) -> Condition | None:
    """Test the claims together, and name the missing edge behind the strongest contradiction."""
    tests = tester.test_all([(c.a, c.b, c.given) for c in claims], enough=MOST_REPORTED)
    if contradicted := [test for test in tests if test.status == "contradicted"]:
        worst, *rest = contradicted
        edges = next(c.overturning for c in claims if (c.a, c.b) == (worst.a, worst.b))
        lacking = " or ".join(map(str, edges))
        detail = f"the data contradict the graph: {worst}, as if it lacked {lacking}"
        if rest:
            detail += f"; so are {list_names(f'{test.a} with {test.b}' for test in rest)}"
        return Condition.fails(
            NAME, detail, *_directions(verdict, [worst.a], worst.b), path=edges[0]
        )
    if untested := [test for test in tests if test.status == "too few rows"]:
        return Condition.fails(NAME, str(untested[0]), "use more complete rows")
    return None


def _compare_sets(subject: Subject) -> Iterator[Condition]:
    """Compare the curve with those from the smallest and the largest valid set.

    Many missing edges, each too weak to show alone, add up here (Lu and White 2014).
    """
    verdict, problem = subject.verdict, subject.problem
    estimand, used = problem.estimand, problem.estimand.adjust_for
    if subject.support.condition.failed:
        return
    for names in rival_sets(verdict.question, estimand.method, used):
        larger = len(names) > len(used)
        if problem.target is None and (problem.predictor is None or (larger and not estimand.held)):
            continue  # The inputs fix the prediction, so further columns change nothing.
        held = tuple(name for name in estimand.held if name not in names)
        extra = [name for name in verdict.graph.nodes if (name in names) != (name in used)]
        alike = Condition.holds(NAME, f"the curve is alike with and without {list_names(extra)}")
        # Plain ALE holds columns that it does not adjust for, and relies on their being unrelated.
        sets = (used, names) if held != estimand.held else (estimand.given, (*names, *held))
        if not could_move(
            replace(problem, target=None) if held != estimand.held else problem,
            *sorted(sets, key=len),
        ):
            yield alike
            continue
        rival = problem.asking(method=estimand.method.adjusted, adjust_for=names, held=held)
        # Both take the weights of the smaller set, which are a function of the larger.
        if larger:
            rival = replace(rival, weighted_as=used)
        own = subject.estimate
        if problem.is_local and not larger:
            own = subject.estimate_of(replace(problem, weighted_as=names))
        supported = subject.support.supported & (not larger or subject.support_of(rival).supported)
        if own is None or not supported.any() or (other := subject.estimate_of(rival)) is None:
            continue
        gap = Gap.between(other, own, problem, supported)
        if gap is None or not gap.is_clear:
            yield alike
            continue
        detail = (
            f"the data contradict the graph: it says that adjusting for {list_names(extra)} is "
            f"optional, but that moves the effect by {gap.size:.3g}"
        )
        end = verdict.outcome if larger and verdict.outcome is not None else verdict.feature
        yield Condition.fails(NAME, detail, *_directions(verdict, extra, end))


def _directions(verdict: Verdict, names: Sequence[str], other: str) -> Iterator[str]:
    """Say what would follow from each way of joining some nodes to another."""
    forward, backward = [(name, other) for name in names], [(other, name) for name in names]
    nodes = names[0] if len(names) == 1 else f"{{{' '.join(names)}}}"
    ways = {
        f"{nodes} -> {other}": {"directed": forward},
        f"{other} -> {nodes}": {"directed": backward},
        f"{nodes} <-> {other}": {"bidirected": forward},
    }
    for text, edges in ways.items():
        try:
            graph = verdict.graph.with_edges(**edges)
        except CausalvizError:  # That way closes a cycle.
            continue
        then = Verdict.on(replace(verdict.question, graph=graph)).for_the_data()
        adjusting = f", adjusted for {list_names(then.adjust_for)}" if then.adjust_for else ""
        if graph != verdict.graph:
            fate = (
                f"identified by {then.method}{adjusting}" if then.identified else "not identified"
            )
            yield f"add {text} if that is true; the {then.estimand} is then {fate}"
