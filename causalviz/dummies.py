"""How the libraries name a variable's dummies: plan_a, plan.a, plan=a, plan[T.a], cat__plan_a."""

import re
from collections.abc import Iterable


def dummy_of(name: object, variables: Iterable[object]) -> tuple[str, str] | None:
    """Give the variable and the level that a name spells. The longest variable wins."""
    for variable in sorted((v for v in variables if isinstance(v, str)), key=len, reverse=True):
        if variable in str(name):
            own = re.escape(variable)
            pattern = rf"(?:\w+__)?(?:{own}[_.=:]+(.+)|(?:{own}|C\({own}\))\[(?:T\.)?(.+)\])"
            if found := re.fullmatch(pattern, str(name), re.DOTALL):
                return variable, found[1] or found[2]
    return None


def shows_two_levels(level: str) -> bool:
    """Tell whether a lone dummy's level is one of a pair. `wage_high` may sum up any number."""
    pairs = ("yes", "no", "y", "n", "true", "false", "0", "1", "male", "female", "m", "f")
    return level.casefold() in pairs
