"""The analyzer's entry point, and its answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NoReturn, Self

from causalviz.errors import list_names
from causalviz.estimands import ADJUSTED_PD, PD, Method
from causalviz.graph import Graph, as_graph
from causalviz.identify.back_door import back_door
from causalviz.identify.dispatch import Decision, attempt, decide
from causalviz.identify.fragility import Fragility
from causalviz.identify.hidden_cause import without_hidden_cause
from causalviz.identify.independences import independences
from causalviz.identify.instrument import Instrument, instruments
from causalviz.identify.order import assumed_of_tiers
from causalviz.identify.projection import is_identifiable
from causalviz.identify.question import Question, ask, marked_inputs, only_marked
from causalviz.identify.remedies import Remedy, find_remedies
from causalviz.identify.roles import roles_of
from causalviz.results.condition import (
    FORMAT_VERSION,
    Condition,
    Path,
    condition_lines,
    remedy_lines,
)
from causalviz.results.independence import Independence

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ASSUMED = (
    Condition.assumed("graph", "the graph is right"),
    Condition.assumed("consistency", "consistency"),
    Condition.assumed("no-interference", "no interference between rows"),
)


def _assumed_of_inputs(question: Question) -> Iterator[Condition]:
    """Say what a graph alone cannot show: that derived inputs are so, and lose nothing."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, variables in question.derived:
        groups.setdefault(variables, []).append(name)
    for variables, names in groups.items():
        verb = "decide" if variables[1:] else "decides"
        detail = f"{list_names(variables)} alone {verb} {list_names(names)}"
        if question.outcome is not None and set(variables) & set(question.indirect):
            detail += ", and nothing that matters is lost on the way"
        yield Condition.assumed("derived", detail)


def analyze(
    graph: Graph | str,
    feature: str | None = None,
    *,
    inputs: Iterable[str] | None = None,
    outcome: str | EllipsisType | None = ...,
    effect: str = "auto",
    method: str = "auto",
    by: str | None = None,
    instrument: str | None = None,
) -> "Verdict":
    """Decide from the graph alone which curve, if any, shows the effect of a feature.

    Parameters
    ----------
    graph : Graph or str
    feature : str, optional
        The measured node whose effect is wanted; by default, the graph's exposure.
    inputs : list of str, optional
        The model's inputs. By default, the feature and the nodes marked adjusted; with no such
        marks, every measured node but the outcome. Derived nodes stand for their variables.
    outcome : str or None, optional
        The node on which the effect is wanted; None is the model's prediction. By default, the node
        marked as the outcome, if there is one.
    effect : {"auto", "total", "direct"}
        "auto" takes whichever is identified, preferring a plain curve to an adjusted one.
    method : {"auto", "pd", "ale", "adjusted_pd", "adjusted_ale", "front_door", "instrument"}
        Check this method only. An instrument is used only if it is asked for.
    by : str, optional
        A node within whose levels the question is asked.
    instrument : str, optional
        Which instrument to use, where there are several.

    Returns
    -------
    Verdict
        An effect that is not identified is a result, not an error.

    Examples
    --------
    >>> import causalviz as cv
    >>> cv.analyze("x1 -> x2", "x1").method
    'ale'
    >>> graph = cv.Graph("smoking <- stress -> weight; smoking -> weight; stress [latent]")
    >>> print(cv.analyze(graph, "smoking", outcome="weight"))
    Not identified: total effect of smoking on weight
      note     no formula can give this effect
      fails    back-door  smoking <- stress -> weight is open; stress is unmeasured
      assumed  the graph is right; consistency; no interference between rows
      To fix: measure stress and adjust for it.
    """
    graph = as_graph(graph)
    if feature is None:
        feature = only_marked(graph.exposures, "exposure", "Name the feature.")
    if outcome is ...:
        advice = "Name one as outcome=, or pass None for the model's prediction."
        marked = tuple(name for name in graph.outcomes if name != feature)
        outcome = only_marked(marked, "outcome", advice) if marked else None
    inputs = marked_inputs(graph, feature, outcome) if inputs is None else inputs
    return Verdict.on(ask(graph, feature, inputs, outcome, effect, method, by, (), instrument))


@dataclass(frozen=True)
class Verdict:
    """What a graph says about one question. It has no truth value: ask for ``identified``.

    Attributes
    ----------
    method : str or None
        The method chosen or forced. None if none was forced and nothing is identified.
    adjust_for : tuple of str or None
        The whole set adjusted for. None, never the empty set, if nothing is identified.
    conditions : tuple of Condition
        Each failure has a ``path``.
    graph, feature, inputs, outcome, by
        The question.

    Examples
    --------
    >>> import causalviz as cv
    >>> verdict = cv.analyze("c -> {x m}; x -> m -> y", "x", outcome="y", effect="total")
    >>> verdict.identified, verdict.method, verdict.adjust_for
    (True, 'adjusted_pd', ('c',))
    >>> [str(edge) for edge in verdict.fragile]
    ['x <-> m', 'x <-> y']
    """

    question: Question
    formula: Method | None
    adjust_for: tuple[str, ...] | None
    conditions: tuple[Condition, ...]

    @classmethod
    def on(cls, question: Question) -> Self:
        """Put a question to its graph."""
        decision = decide(question)
        assumed = [*ASSUMED, *assumed_of_tiers(question), *_assumed_of_inputs(question)]
        if selected := [n for n in question.graph.selected if question.graph.children(n)]:
            assumed.append(
                Condition.assumed("selected", f"all rows are alike in {list_names(selected)}")
            )
        conditions = (*decision.conditions, *assumed)
        if decision.failures:
            return cls(question, question.method, None, conditions)
        return cls(question, decision.method, decision.adjust_for, conditions)

    @property
    def method(self) -> str | None:
        return None if self.formula is None else self.formula.name

    @property
    def graph(self) -> Graph:
        return self.question.graph

    @property
    def feature(self) -> str:
        return self.question.feature

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.question.inputs

    @property
    def outcome(self) -> str | None:
        return self.question.outcome

    @property
    def by(self) -> str | None:
        return self.question.by

    @property
    def target(self) -> str:
        """The target's name in paths: the outcome, or "prediction"."""
        return self.question.target

    @property
    def identified(self) -> bool:
        """Whether the graph gives the method's curve a causal reading."""
        return not any(condition.failed for condition in self.conditions)

    @property
    def effect(self) -> str | None:
        """Either "direct" or "total": a curve that holds no mediator is the total effect."""
        if self.formula is None:
            return None
        if self.formula.holds_mediators and self.held:
            return "direct"
        return "total" if self.identified or not self.question.wants_direct else "direct"

    @property
    def mediators(self) -> tuple[str, ...]:
        """The inputs on a directed path from the feature to the target."""
        return self.question.held

    @cached_property
    def roles(self) -> dict[str, str]:
        """What each node is to the feature and the target, such as "confounder" or "collider"."""
        return roles_of(self.question)

    @property
    def among(self) -> str:
        """The words that confine an effect to a selected sample."""
        return ", among the selected rows" * bool(self.graph.selected)

    @property
    def notes(self) -> list[str]:
        """Say whether a refused effect has any formula, and point out names alike but for case."""
        return [*self._outlook(), *self._twins()]

    def _outlook(self) -> list[str]:
        if self.identified or self.question.wants_direct or self.question.unordered or self.by:
            return []
        if self.identifiable is None or not self._by_any_method.failures:
            return []
        if self.identifiable:
            return ["of formulas for this effect one exists, which causalviz does not estimate"]
        return ["no formula can give this effect"]

    def _twins(self) -> list[str]:
        spellings: dict[str, list[str]] = {}
        for name in self.graph.nodes:
            spellings.setdefault(name.casefold(), []).append(name)
        twins = [names for names in spellings.values() if names[1:]]
        used = self.question.network.ancestors(
            [self.feature, self.target, *self.inputs] if twins else []
        )
        return [
            f"{list_names(names)} differ only in letter case, and are taken as different nodes"
            for names in twins
            if used.intersection(names)
        ]

    @property
    def set_aside(self) -> str | None:
        """Why the inputs that were named are not a valid set, if another one is used instead."""
        question = self.question
        if not (self.identified and question.named and self.formula == ADJUSTED_PD):
            return None
        if question.is_blind or not (plain := back_door(question, question.other_inputs)[0]).failed:
            return None
        return f"the inputs ({list_names(self.inputs)}) are not a valid set: {plain.detail}"

    @property
    def held(self) -> tuple[str, ...]:
        """The inputs on a path from feature to target, which a direct effect holds fixed."""
        return self.question.held

    @property
    def not_held(self) -> tuple[str, ...]:
        """The other nodes on such paths, which a direct effect does not hold fixed."""
        return self.question.not_held

    @property
    def estimand(self) -> str:
        """The effect in words: the one identified, or else the one asked for."""
        kind = "natural direct" if (self.effect or self.question.effect) == "direct" else "total"
        return f"{kind} effect of {self.feature} on {self.question.target_in_words}"

    def for_the_data(self) -> Self:
        """Give a total effect on an outcome the efficient set, whichever inputs the model takes."""
        if not self.identified or self.outcome is None or self.effect != "total":
            return self
        if self.formula is None or self.formula.design:
            return self
        best = attempt(self.question, ADJUSTED_PD)
        if best.failures or best.adjust_for == self.adjust_for:
            return self
        others = [c for c in self.conditions if c.name == "selection" or c.status == "assumed"]
        method = PD if self.formula == PD else ADJUSTED_PD
        return type(self)(self.question, method, best.adjust_for, (*best.conditions, *others))

    @cached_property
    def identifiable(self) -> bool | None:
        """Whether any formula gives the total effect. None if selection leaves that open."""
        if not self.graph.selected:
            return is_identifiable(self.question)
        return None if self._by_any_method.failures else True

    @property
    def _by_any_method(self) -> Decision:
        return decide(replace(self.question, effect="total", method=None))

    @cached_property
    def instruments(self) -> tuple[Instrument, ...]:
        """Each instrument for the effect on the outcome, with what it needs adjusted for."""
        return tuple(instruments(self.question))

    @cached_property
    def supposed(self) -> Self | None:
        """The verdict with no hidden cause of feature and outcome, if that is all that stops it."""
        if self.identified or (question := without_hidden_cause(self.question)) is None:
            return None
        verdict = self.on(question)
        usable = verdict.identified and verdict.formula and not verdict.formula.design
        return verdict.for_the_data() if usable else None

    @cached_property
    def remedies(self) -> tuple[Remedy, ...]:
        """Changes that would each make the effect identified. Found on first use."""
        return () if self.identified else find_remedies(self.question)

    @cached_property
    def fragile(self) -> tuple[Path, ...]:
        """The missing edges that would each overturn an identified verdict. Found on first use."""
        return () if self._fragility is None else self._fragility.all_edges()

    @cached_property
    def critical_independences(self) -> tuple[Independence, ...]:
        """The testable independences whose failure would overturn an identified verdict."""
        return self._critical(within=())

    @cached_property
    def critical_within_groups(self) -> tuple[Independence, ...]:
        """The same, for the rows at any one level of `by`."""
        return () if self.by is None else self._critical(within=(self.by,))

    def _critical(self, within: tuple[str, ...]) -> tuple[Independence, ...]:
        if (fragility := self._fragility) is None:
            return ()
        return tuple(independences(self.graph, fragility, critical_only=True, within=within))

    @property
    def _fragility(self) -> Fragility | None:
        if self.formula is None or self.adjust_for is None:
            return None
        return Fragility(self.question, self.formula, self.adjust_for)

    def to_dict(self, *, fragile: bool = False) -> dict[str, Any]:
        """Return the verdict as plain JSON, with the fragile edges if asked for."""
        record = {
            "version": FORMAT_VERSION,
            "feature": self.feature,
            "inputs": list(self.inputs),
            "outcome": self.outcome,
            "by": self.by,
            "identified": self.identified,
            "method": self.method,
            "effect": self.effect,
            "estimand": self.estimand,
            "adjust_for": None if self.adjust_for is None else list(self.adjust_for),
            "held": list(self.held),
            "not_held": list(self.not_held),
            "conditions": [condition.to_dict() for condition in self.conditions],
            "remedies": [str(remedy) for remedy in self.remedies],
            "graph": self.graph.to_dagitty(implied=False),
            "asked": {
                "effect": self.question.effect,
                "method": self.question.method and self.question.method.name,
                "inputs_named": self.question.named,
                "instrument": self.question.instrument,
            },
        }
        if fragile:
            record["fragile"] = [list(edge.edges()[0]) for edge in self.fragile]
        return record

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the graph with each node's role, and the first open path lit."""
        from causalviz import plot

        return plot.draw_verdict(self, ax)

    def __bool__(self) -> NoReturn:
        raise TypeError("A verdict has no truth value; use verdict.identified.")

    def __str__(self) -> str:
        status = "Identified" if self.identified else "Not identified"
        within = "" if self.by is None else f" within levels of {self.by}"
        method = "" if self.method is None else f", by {self.method}"
        lines = [*self._notes(), *condition_lines(self.conditions), *remedy_lines([self.remedies])]
        return "\n  ".join(
            [f"{status}: {self.estimand}{within}{self.among * self.identified}{method}", *lines]
        )

    def __repr__(self) -> str:
        return str(self)

    def _notes(self) -> list[str]:
        notes = [f"but      {reason}"] if (reason := self.set_aside) else []
        if self.adjust_for:
            notes.append(f"adjusts  for {list_names(self.adjust_for)}")
        if self.identified and self.effect == "direct":
            but = f", but not {list_names(self.not_held)}" if self.not_held else ""
            notes.append(f"fixes    {list_names(self.held)} at natural values{but}")
        elif self.identified and self.question.effect == "direct":
            notes.append("note     the graph has no mediator, so the whole effect is direct")
        return notes + [f"note     {note}" for note in self.notes]
