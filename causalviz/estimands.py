"""What is being estimated: the target, the effect, the method and the population."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from causalviz.errors import list_names, unknown_name


class Effect(StrEnum):
    TOTAL = "total"
    DIRECT = "direct"
    INDIRECT = "indirect"


class Population(StrEnum):
    """The rows over which an effect is averaged."""

    #: Every row is set to each value.
    ALL = "all"
    #: Each step is taken by the rows that are at its ends.
    LOCAL = "local"
    #: The rows whose feature an instrument moves.
    COMPLIERS = "compliers"


@dataclass(frozen=True)
class Method:
    """A formula for an effect. Its name is for options and JSON; code reads the other fields.

    Attributes
    ----------
    holds_mediators : bool
        Whether the inputs that the feature causes stay put, as in ALE.
    adjusts : bool
        Whether it picks its own adjustment set, rather than taking the model's inputs as they are.
    design : str
        In words, how it gets round a hidden cause; empty if it works by adjustment alone.
    populations : tuple of Population
        Those that it can speak for, in order of preference.
    """

    name: str
    holds_mediators: bool
    adjusts: bool
    design: str = ""
    populations: tuple[Population, ...] = (Population.ALL, Population.LOCAL)

    @property
    def plain(self) -> "Method":
        """The bare curve that this method is, or repairs."""
        return ALE if self.holds_mediators else PD

    @property
    def adjusted(self) -> "Method":
        """The repair of that bare curve."""
        return ADJUSTED_ALE if self.holds_mediators else ADJUSTED_PD


PD = Method("pd", holds_mediators=False, adjusts=False)
ALE = Method("ale", holds_mediators=True, adjusts=False)
ADJUSTED_PD = Method("adjusted_pd", holds_mediators=False, adjusts=True)
ADJUSTED_ALE = Method("adjusted_ale", holds_mediators=True, adjusts=True)
FRONT_DOOR = Method("front_door", False, True, "the front-door formula", (Population.ALL,))
INSTRUMENT = Method("instrument", False, True, "an instrument", (Population.COMPLIERS,))
METHODS = {m.name: m for m in (PD, ALE, ADJUSTED_PD, ADJUSTED_ALE, FRONT_DOOR, INSTRUMENT)}


class Stage(NamedTuple):
    """Some effects of the feature, and whether the front-door formula sets it for them."""

    nodes: tuple[str, ...]
    is_set: bool


def method_named(name: object) -> Method | None:
    """Read the option `method`. None leaves the choice to the graph."""
    if name not in (choices := ("auto", *METHODS)):
        raise unknown_name(name, choices, "the choices for method")
    return METHODS.get(str(name))


def population_failure(method: Method, asked: Population | None) -> str | None:
    """Say why a method cannot speak for the population that was asked for."""
    if asked is None or asked in method.populations:
        return None
    own = " or ".join(f'population="{name}"' for name in method.populations)
    return (
        f'{method.design or "adjustment"} gives no effect for population="{asked}", but for {own}'
    )


def population_named(name: object) -> Population | None:
    """Read the option `population`. None leaves the choice to the data."""
    if name not in (choices := ("auto", *map(str, Population))):
        raise unknown_name(name, choices, "the choices for population")
    return None if name == "auto" else Population(str(name))


@dataclass(frozen=True)
class Estimand:
    """One question, as the estimator, the checks, the label, the figure and the JSON read it.

    Attributes
    ----------
    outcome : str or None
        The target; None is the model's prediction.
    adjust_for : tuple of str
        The columns whose distribution is the population's at every value of the feature.
    held : tuple of str
        The further columns that stay as they are while the feature moves.
    caused : tuple of str
        Those of them that descend from the feature.
    mediators, not_held : tuple of str
        The nodes on causal paths that a direct effect holds fixed, and those that it does not.
    stages : tuple of Stage
        For the front door, the feature's effects in order, ending in the target.
    instrument : str or None
    """

    feature: str
    outcome: str | None
    effect: Effect
    method: Method
    population: Population
    adjust_for: tuple[str, ...] = ()
    held: tuple[str, ...] = ()
    caused: tuple[str, ...] = ()
    mediators: tuple[str, ...] = ()
    not_held: tuple[str, ...] = ()
    stages: tuple[Stage, ...] = ()
    instrument: str | None = None

    @property
    def through(self) -> tuple[str, ...]:
        """The further columns that the method's design needs."""
        mediators = (name for stage in self.stages[:-1] for name in stage.nodes)
        return (*mediators, *filter(None, [self.instrument]))

    @property
    def given(self) -> tuple[str, ...]:
        """All the columns within which the feature's values are compared."""
        return (*self.adjust_for, *self.held)

    @property
    def target(self) -> str:
        return "the model's prediction" if self.outcome is None else self.outcome

    @property
    def accumulates(self) -> bool:
        """Whether the curve is a sum of steps, and so has no level of its own."""
        return self.method.holds_mediators or self.population is not Population.ALL

    @property
    def paths(self) -> str:
        """The clause that says which paths the effect takes, if not all of them."""
        if self.effect is Effect.TOTAL or not self.mediators:
            return ""
        negation = "not " if self.effect is Effect.DIRECT else ""
        others = f" ({list_names(self.not_held)} not held)" if self.not_held else ""
        return f", {negation}through {list_names(self.mediators)}{others}"

    def __str__(self) -> str:
        kind = "natural direct" if self.effect is Effect.DIRECT else self.effect
        return f"{kind} effect of {self.feature} on {self.target}"
